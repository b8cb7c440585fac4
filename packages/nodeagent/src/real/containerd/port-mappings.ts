import type { PortMapping } from '../../model/runtime-config.ts';
import { type CriConnection, ignoreNotFound } from './cri-connection.ts';

/** As Go writes CRI's messages in JSON, which leaves zero values out. */
interface SandboxRecord {
  Metadata?: {
    Config?: { port_mappings?: { protocol?: number; container_port: number; host_port: number; host_ip?: string }[] };
  };
}

const PROTOCOLS = ['TCP', 'UDP', 'SCTP'];

/** CRI does not tell what a sandbox was made with, but containerd's record of its pause container does. */
export async function listPortMappings(cri: CriConnection): Promise<{ id: string; ports: PortMapping[] }[]> {
  const { items } = await cri.call('ListPodSandbox', {});
  const ready = items.filter(({ state }) => state === 'SANDBOX_READY').sort((a, b) => a.createdAt - b.createdAt);
  return Promise.all(ready.map(async ({ id }) => ({ id, ports: await portMappingsOf(cri, id) })));
}

async function portMappingsOf(cri: CriConnection, id: string): Promise<PortMapping[]> {
  const found = await cri.call('Containers.Get', { id }).catch(ignoreNotFound);
  const json = found?.container.extensions['io.cri-containerd.sandbox.metadata']?.value.toString();
  const record: SandboxRecord = JSON.parse(json ?? '{}');
  return (record.Metadata?.Config?.port_mappings ?? []).map((mapping) => ({
    protocol: PROTOCOLS[mapping.protocol ?? 0] ?? 'TCP',
    containerPort: mapping.container_port,
    hostPort: mapping.host_port,
    hostIp: mapping.host_ip,
  }));
}
