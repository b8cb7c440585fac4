// Exec, attach and port-forward. This server and the agent pass the upgrade on, and once the container runtime has
// agreed to it, only copy bytes. The exception is the two WebSocket protocols that older runtimes lack.
import { badRequest, isPodTerminal, type Pod, serviceUnavailable } from '@coracle/api';
import { passOn } from '@coracle/component/splice';
import { portNumber } from '@coracle/kinds';
import type { ApiRequest } from '../../core/request/request.ts';
import type { ConnectSubresource } from '../../core/request/served-kind.ts';
import { webSocketOffer } from '../../core/request/websocket-offer.ts';
import { type Agents, accepted } from './agents.ts';
import { type Destination, forward, send } from './exchange.ts';
import { containerPath, isOn } from './options.ts';

interface Stream {
  kindName: string;
  options(query: URLSearchParams): object;
  agentPath(pod: Pod, query: URLSearchParams): string;
  translation: Translation;
}

/** A client that offers `webSocket` is answered here, and the node is asked for `spdy`. */
interface Translation {
  webSocket: string;
  spdy: string;
  by: 'translateChannels' | 'tunnel';
}

/** The agent's names for the channels. */
const CHANNELS = { stdin: 'input', stdout: 'output', stderr: 'error', tty: 'tty' };

const attach: Stream = {
  kindName: 'PodAttachOptions',
  options: (query) => ({
    ...Object.fromEntries(Object.keys(CHANNELS).flatMap((name) => (isOn(query, name) ? [[name, true]] : []))),
    container: query.get('container') ?? undefined,
  }),
  agentPath: (pod, query) => `/attach/${containerPath(pod, query)}?${channelQuery(query)}`,
  translation: { webSocket: 'v5.channel.k8s.io', spdy: 'v4.channel.k8s.io', by: 'translateChannels' },
};

const exec: Stream = {
  kindName: 'PodExecOptions',
  options: (query) => ({ ...attach.options(query), command: query.getAll('command') }),
  agentPath(pod, query) {
    const forwarded = channelQuery(query);
    for (const word of query.getAll('command')) forwarded.append('command', word);
    if (!forwarded.has('command')) throw badRequest('you must specify at least 1 command');
    return `/exec/${containerPath(pod, query)}?${forwarded}`;
  },
  translation: attach.translation,
};

const portForward: Stream = {
  kindName: 'PodPortForwardOptions',
  options: (query) => ({ ports: portsOf(query) }),
  agentPath: ({ metadata }, query) =>
    `/portForward/${metadata.namespace}/${metadata.name}?${portsOf(query)
      .map((port) => `port=${port}`)
      .join('&')}`,
  translation: { webSocket: 'SPDY/3.1+portforward.k8s.io', spdy: 'portforward.k8s.io', by: 'tunnel' },
};

export function streamSubresources(agents: Agents): Record<string, ConnectSubresource<Pod>> {
  const subresource = ({ kindName, options, agentPath, translation }: Stream): ConnectSubresource<Pod> => ({
    type: 'connect',
    kindName,
    verbs: ['create', 'get'],
    options: ({ query }) => ({ kind: kindName, apiVersion: 'v1', ...options(query) }),
    async connect(pod, request) {
      const path = agentPath(pod, request.query);
      const agent = agents.ofPod(pod);
      if (isPodTerminal(pod)) throw badRequest(`pod ${pod.metadata.name} has ended; its phase is ${pod.status.phase}`);
      if (!request.isUpgrade) throw badRequest('Upgrade request required');
      if (webSocketOffer(request).protocols.includes(translation.webSocket))
        await translate(request, agent, path, translation);
      else await passOn(await accepted(await forward(request, agent, path)), request.response);
      return undefined;
    },
  });
  return { exec: subresource(exec), attach: subresource(attach), portforward: subresource(portForward) };
}

async function translate(request: ApiRequest, agent: Destination, path: string, translation: Translation) {
  const translators = await import('./translation.ts');
  const headers = { connection: 'Upgrade', upgrade: 'SPDY/3.1', 'x-stream-protocol-version': translation.spdy };
  const answer = await accepted(await send(agent, { method: 'POST', path, headers, signal: request.signal }));
  if (answer.statusCode !== 101) {
    answer.destroy();
    throw serviceUnavailable(`${agent.description} did not switch to SPDY`);
  }
  await translators[translation.by](request, translation.webSocket, answer.socket);
}

function channelQuery(query: URLSearchParams): URLSearchParams {
  const open = Object.entries(CHANNELS).filter(([name]) => isOn(query, name));
  if (open.every(([name]) => name === 'tty')) throw badRequest('you must specify at least 1 of stdin, stdout, stderr');
  return new URLSearchParams(open.map(([, name]): [string, string] => [name, '1']));
}

function portsOf(query: URLSearchParams): number[] {
  return query
    .getAll('ports')
    .flatMap((list) => list.split(','))
    .map((text) => {
      if (!/^\d+$/.test(text) || portNumber(Number(text)).length > 0)
        throw badRequest(`${JSON.stringify(text)} is not a port`);
      return Number(text);
    });
}
