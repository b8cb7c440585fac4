import type { Backend, StreamRequest } from './backend.ts';
import { type ContainerRequest, findPod, HttpError } from './containers.ts';

/** Asks the runtime for a stream, and returns the URL at which it waits. */
export type OpenStream = (backend: Backend, target: ContainerRequest) => Promise<string>;

export const openExec: OpenStream = async (backend, target) =>
  backend.runtime.exec({ ...(await streamRequest(backend, target)), cmd: target.query.getAll('command') });

export const openAttach: OpenStream = async (backend, target) =>
  backend.runtime.attach(await streamRequest(backend, target));

export const openPortForward: OpenStream = ({ pods, runtime }, target) => {
  const podSandboxId = pods.sandboxId(findPod(pods, target).metadata.uid);
  if (!podSandboxId) throw new HttpError(400, `pod "${target.pod}" is not running`);
  // SPDY clients name a port on each stream; WebSocket clients name them all here.
  return runtime.portForward({ podSandboxId, port: target.query.getAll('port').map(Number) });
};

async function streamRequest({ pods, runtime }: Backend, target: ContainerRequest): Promise<StreamRequest> {
  const { query, container } = target;
  // Not from the status, which shows a container as waiting while its postStart hook runs.
  const containerId = await runtime.findRunning(findPod(pods, target).metadata.uid, container);
  if (!containerId) throw new HttpError(400, `container not found ("${container}")`);
  const tty = query.has('tty');
  return {
    containerId,
    tty,
    stdin: query.has('input'),
    stdout: query.has('output'),
    // A terminal has one output, and the runtime refuses to be asked for two.
    stderr: query.has('error') && !tty,
  };
}
