import { type CriConnection, ignoreNotFound } from './cri-connection.ts';

interface OciSpec {
  linux?: { namespaces?: { type: string; path?: string }[] };
}

/** CRI does not tell where a sandbox's network namespace is mounted, but the spec of its pause container does. */
export async function findNetworkNamespace(cri: CriConnection, sandboxId: string): Promise<string | undefined> {
  const record = await cri.call('Containers.Get', { id: sandboxId }).catch(ignoreNotFound);
  const { linux }: OciSpec = record ? JSON.parse(record.container.spec.value.toString()) : {};
  return linux?.namespaces?.find(({ type }) => type === 'network')?.path;
}
