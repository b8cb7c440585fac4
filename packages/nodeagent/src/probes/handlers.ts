// Probes and lifecycle hooks say what to do in the same words.

import type { HTTPGetAction, LifecycleHandler, Probe } from '@coracle/api';
import { pause } from '@coracle/client';
import type { NodeContext } from '../model/context.ts';
import type { NetworkCheck } from '../model/host.ts';
import type { ContainerSpec } from '../model/pod.ts';
import { Variables } from '../spec/variables.ts';
import { MAX_TIMER_MS } from '../system/timing.ts';

export interface ProbeTarget {
  node: Pick<NodeContext, 'runtime' | 'host'>;
  spec: ContainerSpec;
  containerId: string;
  podIp: string | undefined;
}

/** Resolves to what went wrong, or to nothing on success. It rejects if there is no telling. */
export async function runProbe(probe: Probe, target: ProbeTarget, signal: AbortSignal) {
  const timeoutSeconds = probe.timeoutSeconds || 1;
  if (!probe.exec) return target.node.host.check(networkCheck(probe, target, timeoutSeconds), signal);
  // As in Kubernetes, only variables that the manifest spells out can be named here.
  const variables = new Variables();
  for (const { name, value = '' } of target.spec.env ?? []) variables.set(name, value);
  const command = (probe.exec.command ?? []).map((word) => variables.expand(word));
  return runCommand(command, target, timeoutSeconds, signal);
}

/** Unlike a probe, a hook has its command taken literally, and is content with any HTTP status. */
export async function runHook(
  hook: LifecycleHandler,
  target: ProbeTarget,
  timeoutSeconds: number,
  signal: AbortSignal,
) {
  const { sleep, exec, httpGet } = hook;
  if (sleep) return void (await pause(Math.min(Number(sleep.seconds) * 1000, MAX_TIMER_MS), signal));
  if (exec) return runCommand(exec.command ?? [], target, timeoutSeconds, signal);
  if (!httpGet) return 'invalid handler: a hook needs exec, httpGet or sleep';
  return target.node.host.check({ ...httpCheck(httpGet, target, timeoutSeconds), anyStatus: true }, signal);
}

async function runCommand(command: string[], target: ProbeTarget, timeoutSeconds: number, signal: AbortSignal) {
  const result = await target.node.runtime.run(target.containerId, command, timeoutSeconds, signal);
  if (result.timedOut) return `command timed out: "${command.join(' ')}" timed out after ${timeoutSeconds}s`;
  return result.exitCode === 0
    ? undefined
    : result.output || `command "${command.join(' ')}" exited with ${result.exitCode}`;
}

function networkCheck({ httpGet, tcpSocket, grpc }: Probe, target: ProbeTarget, timeoutSeconds: number): NetworkCheck {
  if (tcpSocket) return { type: 'tcp', ...endpoint(tcpSocket, target), timeoutSeconds };
  if (grpc) return { type: 'grpc', service: grpc.service ?? '', ...endpoint(grpc, target), timeoutSeconds };
  if (httpGet) return httpCheck(httpGet, target, timeoutSeconds);
  throw new Error('it names nothing to do');
}

function httpCheck(httpGet: HTTPGetAction, target: ProbeTarget, timeoutSeconds: number) {
  const { scheme, path = '/', httpHeaders: headers = [] } = httpGet;
  return {
    type: 'http' as const,
    secure: scheme === 'HTTPS',
    path,
    headers,
    ...endpoint(httpGet, target),
    timeoutSeconds,
  };
}

function endpoint({ host, port }: { host?: string; port: number | string }, { spec, podIp }: ProbeTarget) {
  const address = host || podIp;
  if (!address) throw new Error('the pod has no address');
  return { host: address, port: portNumber(port, spec) };
}

function portNumber(port: number | string, { name, ports }: ContainerSpec): number {
  const number = typeof port === 'number' ? port : ports?.find((each) => each.name === port)?.containerPort;
  if (number === undefined) throw new Error(`container ${name} has no port named "${port}"`);
  return number;
}
