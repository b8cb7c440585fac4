// Probes and lifecycle hooks say what to do in the same words.
import type { LifecycleHandler, Probe } from '@coracle/api';
import { pause } from '@coracle/client';
import type { NodeContext } from '../context.ts';
import type { NetworkCheck } from '../host/host.ts';
import type { ContainerSpec } from '../pods/view.ts';
import { longestTimer } from '../timing.ts';

export type Handler = LifecycleHandler & Pick<Probe, 'grpc'>;

export interface Target {
  node: Pick<NodeContext, 'runtime' | 'host'>;
  spec: ContainerSpec;
  containerId: string;
  podIp: string | undefined;
}

/** Resolves to what went wrong, or to nothing on success. It rejects if there is no telling. */
export async function runHandler(handler: Handler, target: Target, timeoutSeconds: number, signal: AbortSignal) {
  if (handler.sleep) return void (await pause(Math.min(Number(handler.sleep.seconds) * 1000, longestTimer), signal));
  if (!handler.exec) return target.node.host.check(networkCheck(handler, target, timeoutSeconds), signal);

  const { command = [] } = handler.exec;
  const result = await target.node.runtime.run(target.containerId, command, timeoutSeconds, signal);
  if (result.timedOut) return `command timed out: "${command.join(' ')}" timed out after ${timeoutSeconds}s`;
  return result.exitCode === 0
    ? undefined
    : result.output || `command "${command.join(' ')}" exited with ${result.exitCode}`;
}

function networkCheck(
  { httpGet, tcpSocket, grpc }: Handler,
  { spec, podIp }: Target,
  timeoutSeconds: number,
): NetworkCheck {
  const endpoint = ({ host, port }: { host?: string; port: number | string }) => {
    const address = host || podIp;
    if (!address) throw new Error('the pod has no address');
    return { host: address, port: portNumber(port, spec), timeoutSeconds };
  };
  if (tcpSocket) return { type: 'tcp', ...endpoint(tcpSocket) };
  if (grpc) return { type: 'grpc', service: grpc.service ?? '', ...endpoint(grpc) };
  if (!httpGet) throw new Error('it names nothing to do');
  const { scheme, path = '/', httpHeaders: headers = [] } = httpGet;
  return { type: 'http', secure: scheme === 'HTTPS', path, headers, ...endpoint(httpGet) };
}

function portNumber(port: number | string, { name, ports }: ContainerSpec): number {
  const number = typeof port === 'number' ? port : ports?.find((each) => each.name === port)?.containerPort;
  if (number === undefined) throw new Error(`container ${name} has no port named "${port}"`);
  return number;
}
