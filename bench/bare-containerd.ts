// The floor for starting pods: the same nginx containers made directly over CRI, with no Kubernetes involved.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, credentials } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { fetchPage } from '../test/support/waiting.ts';
import { secondsFor } from './processes.ts';

const messages = protobuf.parse(readFileSync(new URL('../proto/cri.proto', import.meta.url), 'utf8')).root;
const runtimeService = messages.lookupService('RuntimeService');

function call<Answer>(client: Client, name: string, request: object): Promise<Answer> {
  const method = runtimeService.methods[name]?.resolve() as protobuf.Method | undefined;
  const [from, to] = [method?.resolvedRequestType, method?.resolvedResponseType];
  if (!from || !to) throw new Error(`cri.proto has no method ${name}`);
  const encode = (object: object) => Buffer.from(from.encode(from.fromObject(object)).finish());
  return new Promise((resolve, reject) => {
    client.makeUnaryRequest(
      `/runtime.v1.RuntimeService/${name}`,
      encode,
      (bytes) => to.decode(bytes),
      request,
      (error, answer) => (error ? reject(error) : resolve(answer as Answer)),
    );
  });
}

export interface BareNode {
  socket: string;
  cgroup: string;
  podLogs: string;
}

/** Seconds until `count` pods, spread over the nodes and started at once, have each answered a request. */
export async function secondsOnBareContainerd(nodes: BareNode[], count: number): Promise<number> {
  const connected = nodes.map((node) => ({
    ...node,
    client: new Client(`unix://${node.socket}`, credentials.createInsecure()),
  }));
  await Promise.all(connected.map(({ client }) => call(client, 'Version', {})));
  const removals: (() => Promise<unknown>)[] = [];

  async function startPod({ client, cgroup, podLogs }: (typeof connected)[number]): Promise<void> {
    const uid = randomUUID();
    const securityContext = { namespaceOptions: { pid: 'CONTAINER' } };
    const linux = { cgroupParent: `${cgroup}/bare`, securityContext };
    const sandboxConfig = {
      metadata: { name: uid, namespace: 'bare', uid },
      hostname: 'bare',
      logDirectory: podLogs,
      linux,
    };
    const { id } = await call<{ id: string }>(client, 'RunPodSandbox', { config: sandboxConfig });
    removals.push(() => call(client, 'StopPodSandbox', { id }).then(() => call(client, 'RemovePodSandbox', { id })));
    const config = {
      metadata: { name: 'nginx' },
      image: { image: 'nginx:1.27' },
      logPath: `${uid}.log`,
      linux: { resources: { memoryLimitInBytes: 2 ** 27 }, securityContext },
    };
    await call(
      client,
      'StartContainer',
      await call(client, 'CreateContainer', { podSandboxId: id, config, sandboxConfig }),
    );
    const { status } = await call<{ status: { network: { ip: string } } }>(client, 'PodSandboxStatus', {
      id,
    });
    for (let tries = 1; !(await fetchPage(`http://${status.network.ip}/`).catch(() => false)); tries++) {
      if (tries === 3000) throw new Error(`the bare pod at ${status.network.ip} does not answer`);
      await sleep(10);
    }
  }

  const placements = Array.from({ length: count }, (_, i) => connected[i % connected.length] ?? []).flat();
  const seconds = await secondsFor(() => Promise.all(placements.map(startPod)));
  await Promise.all(removals.map((remove) => remove()));
  for (const { client } of connected) client.close();
  return seconds;
}
