// The floor for starting pods: the same nginx containers made directly over CRI, with no Kubernetes involved. They get
// the cgroups, limits, mounts and security settings that the agent gives a pod, from the node's own containerd and CNI.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pod } from '@coracle/api';
import { Client, credentials } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import { firstState, nextProbeAt } from '../packages/nodeagent/src/probes/schedule.ts';
import { PodCgroups } from '../packages/nodeagent/src/real/host/cgroups.ts';
import { describeMachine } from '../packages/nodeagent/src/real/host/machine.ts';
import { checkNetwork } from '../packages/nodeagent/src/real/host/network-checks.ts';
import { containerResources, podLimits } from '../packages/nodeagent/src/spec/resources.ts';
import { containerSecurity, sandboxSecurity } from '../packages/nodeagent/src/spec/security.ts';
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
  /** A folder that has the same path on the node. */
  podLogs: string;
}

/** What the agent mounts into every container. The files are made before the clock starts. */
function prepareMounts(folder: string) {
  const [token, hosts, message] = [join(folder, 'token'), join(folder, 'hosts'), join(folder, 'message')];
  mkdirSync(token, { recursive: true });
  writeFileSync(hosts, '127.0.0.1 localhost\n');
  writeFileSync(message, '');
  return [
    { containerPath: '/var/run/secrets/kubernetes.io/serviceaccount', hostPath: token, readonly: true },
    { containerPath: '/etc/hosts', hostPath: hosts },
    { containerPath: '/dev/termination-log', hostPath: message },
  ];
}

/** Asks as the agent does, and as often: asking more often would slow the other pods down. */
async function untilServing(host: string): Promise<void> {
  const check = { type: 'http' as const, host, port: 80, path: '/', secure: false, headers: [], timeoutSeconds: 1 };
  const probe = { periodSeconds: 60 };
  const state = firstState('readiness', probe, Date.now(), false);
  while (await checkNetwork(check, new AbortController().signal)) {
    if (Date.now() > state.countsAt) throw new Error(`the bare pod at ${host} does not answer`);
    await sleep(nextProbeAt(state, probe, Date.now()) - Date.now());
  }
}

function preparePod(client: Client, node: BareNode, pod: Pod) {
  const [spec] = pod.spec.containers;
  if (!spec) throw new Error('the pod has no container');
  const uid = randomUUID();
  const folder = join(node.podLogs, `bare-${uid}`);
  const cgroups = new PodCgroups(node.cgroup);
  const sandboxConfig = {
    metadata: { name: uid, namespace: 'bare', uid },
    hostname: 'bare',
    logDirectory: folder,
    dnsConfig: { servers: ['127.0.0.1'], searches: ['cluster.local'], options: ['ndots:5'] },
    linux: { cgroupParent: cgroups.parent(uid, 'cgroupfs'), securityContext: sandboxSecurity(pod) },
  };
  const image = { id: '', names: [], sizeBytes: 0, user: 0 };
  const config = {
    metadata: { name: spec.name },
    image: { image: spec.image },
    logPath: '0.log',
    mounts: prepareMounts(folder),
    linux: {
      resources: containerResources(pod, spec, describeMachine(folder, cgroups)),
      securityContext: containerSecurity(pod, spec, { image, seccompDirectory: '' }),
    },
  };
  let id = '';
  return {
    async start() {
      ({ id } = await call<{ id: string }>(client, 'RunPodSandbox', { config: sandboxConfig }));
      await cgroups.limit(uid, podLimits(pod), 'cgroupfs');
      const container = await call<object>(client, 'CreateContainer', { podSandboxId: id, config, sandboxConfig });
      await call(client, 'StartContainer', container);
      const { status } = await call<{ status: { network: { ip: string } } }>(client, 'PodSandboxStatus', { id });
      await untilServing(status.network.ip);
    },
    async remove() {
      await call(client, 'StopPodSandbox', { id });
      await call(client, 'RemovePodSandbox', { id });
      await cgroups.remove(uid, 'cgroupfs');
      rmSync(folder, { recursive: true });
    },
  };
}

/** Seconds until `count` such pods, spread over the nodes and started at once, have each answered a request. */
export async function secondsOnBareContainerd(nodes: BareNode[], pod: Pod, count: number): Promise<number> {
  const connected = nodes.map((node) => ({
    node,
    client: new Client(`unix://${node.socket}`, credentials.createInsecure()),
  }));
  await Promise.all(connected.map(({ client }) => call(client, 'Version', {})));
  const placements = Array.from({ length: count }, (_, i) => connected[i % connected.length] ?? []).flat();
  const pods = placements.map(({ client, node }) => preparePod(client, node, pod));
  const seconds = await secondsFor(() => Promise.all(pods.map((each) => each.start())));
  await Promise.all(pods.map((each) => each.remove()));
  for (const { client } of connected) client.close();
  return seconds;
}
