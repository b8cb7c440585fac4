import { forbidden, notFound, type PodSockets, Pods, serviceUnavailable } from '@coracle/api';
import type { ApiRequest } from '../../core/request/request.ts';
import type { Store } from '../../core/storage/format/store.ts';
import { type Agents, accepted } from '../relay/agents.ts';
import { readText, send } from '../relay/exchange.ts';
import type { Reader } from './reader.ts';

const MAX_ANSWER = 256 * 1024;
const ANSWER_MS = 10_000;

/** What listens in a pod now, asked of its node for whoever may read its log. */
export async function askSockets(
  { store, agents }: { store: Store; agents: Agents },
  { attributes: { namespace, name }, signal }: ApiRequest,
  reader: Reader,
): Promise<PodSockets> {
  const pods = { group: '', resource: 'pods' };
  if (!reader.mayGet('pods/log', namespace, name)) {
    throw forbidden(pods, name, `User "${reader.username}" may not read its log, and so not its sockets`);
  }
  await store.catchUp();
  const pod = store.get(Pods, namespace, name)?.object;
  if (!pod) throw notFound(pods, name);

  const path = `/sockets/${pod.metadata.namespace}/${pod.metadata.name}`;
  const limited = AbortSignal.any([signal, AbortSignal.timeout(ANSWER_MS)]);
  const answer = await accepted(await send(agents.ofPod(pod), { path, signal: limited }));
  const { uid, sockets, isPartial } = parseAnswer(await readText(answer, MAX_ANSWER));
  // A pod on the node's network shares it with the node's own programs, which are not its reader's business.
  if (!pod.spec.hostNetwork || reader.mayGet('nodes/proxy', '', pod.spec.nodeName ?? ''))
    return { uid, sockets, isPartial };
  return { uid, sockets: sockets.filter(({ isForeign }) => !isForeign), isPartial: true };
}

function parseAnswer(text: string): PodSockets {
  try {
    const { uid, sockets, isPartial }: PodSockets = JSON.parse(text);
    return {
      uid: String(uid),
      isPartial: Boolean(isPartial),
      sockets: sockets.map(({ protocol, address, port, isForeign }) => ({
        protocol: protocol === 'UDP' ? 'UDP' : 'TCP',
        address: String(address),
        port: Number(port),
        ...(isForeign && { isForeign: true }),
      })),
    };
  } catch {
    throw serviceUnavailable("the node's answer is not a list of sockets");
  }
}
