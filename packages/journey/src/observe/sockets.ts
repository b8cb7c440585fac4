import {
  ApiError,
  ipFamily,
  JOURNAL_API_VERSION,
  type ListeningSocket,
  messageOf,
  type Pod,
  type PodSockets,
} from '@coracle/api';
import { type Client, objectPath } from '@coracle/client';

/** What listens in a pod, or why that is not known. */
export type Sockets =
  | Pick<PodSockets, 'sockets' | 'isPartial'>
  | {
      notChecked: string;
      isUnreachable?: true;
      /** Asking again may help. */
      mayPass?: true;
    };

const SOCKETS = { apiVersion: JOURNAL_API_VERSION, kind: 'PodSockets', plural: 'sockets', namespaced: true };
const ANSWER_MS = 7000;

/** Asks the pod's node, with the caller's rights. It never throws: a refusal is a reason for `notChecked`. */
export async function fetchSockets(client: Client, { metadata, status }: Pod): Promise<Sockets> {
  if (status.phase !== 'Running') return { notChecked: 'the pod is not running' };
  try {
    const path = objectPath(SOCKETS, metadata);
    const { uid, sockets, isPartial } = await client.request<PodSockets>('GET', path, {
      signal: AbortSignal.timeout(ANSWER_MS),
    });
    return uid === metadata.uid ? { sockets, isPartial } : { notChecked: 'the pod has been replaced' };
  } catch (error) {
    const isUnreachable = !(error instanceof ApiError) || error.message.includes('error trying to reach');
    const mayPass = isUnreachable || [400, 429, 500].includes(error.code);
    return { notChecked: reasonOf(error), ...(isUnreachable && { isUnreachable }), ...(mayPass && { mayPass }) };
  }
}

function reasonOf(error: unknown): string {
  if (!(error instanceof ApiError)) return `its node did not answer (${messageOf(error)})`;
  if (error.message.includes('may not read its log')) return "you may not read the pod's log";
  if (error.message.includes('has no agent to ask')) return 'its node is simulated';
  // Another Kubernetes lacks the API group, and tells most users only that they may not read it.
  const isUnserved = error.code === 403 || (error.code === 404 && !/^pods? "/.test(error.message));
  return isUnserved ? "this cluster does not show a pod's sockets" : error.message;
}

/** Whether a packet for one port of a pod's address finds a socket. */
export type Listening =
  | { state: 'listening'; socket: ListeningSocket }
  /** The port is open, but only on other addresses, such as loopback. */
  | { state: 'elsewhere'; sockets: ListeningSocket[] }
  | { state: 'closed' }
  | { state: 'unknown'; reason: string };

export function listeningOn(pod: Pod, seen: Sockets, port: number, protocol = 'TCP'): Listening {
  if ('notChecked' in seen) return { state: 'unknown', reason: seen.notChecked };
  if (protocol === 'SCTP') return { state: 'unknown', reason: 'SCTP sockets are not listed' };
  const onPort = seen.sockets.filter((each) => each.port === port && each.protocol === protocol);
  const socket = onPort.find((each) => takesTrafficFor(pod, each));
  if (socket) return { state: 'listening', socket };
  const reason = doubtAbout(pod, seen.isPartial);
  if (reason) return { state: 'unknown', reason };
  return onPort.length > 0 ? { state: 'elsewhere', sockets: onPort } : { state: 'closed' };
}

export function takesTrafficFor({ status: { podIP = '' } }: Pod, { address }: ListeningSocket): boolean {
  return ['*', ipFamily(podIP) === 'IPv6' ? '::' : '0.0.0.0', podIP].includes(address);
}

/** Why a port may answer although no socket is seen on it. */
function doubtAbout({ spec }: Pod, isPartial: boolean): string | undefined {
  if (isPartial) return spec.hostNetwork ? "you may not see its node's own sockets" : 'it has too many sockets to list';
  if (spec.runtimeClassName) return `its runtime class ${spec.runtimeClassName} may keep sockets out of sight`;
  const redirector = [...(spec.initContainers ?? []), ...spec.containers].find(
    ({ securityContext: { privileged, capabilities } = {} }) =>
      privileged || capabilities?.add?.some((name) => /^((CAP_)?NET_ADMIN|ALL)$/i.test(name)),
  );
  return redirector && `its container ${redirector.name} has the right to redirect ports`;
}

/** `127.0.0.1:80/TCP`, `[::]:53/UDP`. */
export const formatSocket = ({ address, port, protocol }: ListeningSocket): string =>
  `${address.includes(':') ? `[${address}]` : address}:${port}/${protocol}`;
