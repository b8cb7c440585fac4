// Exec, attach and port-forward. Neither this server nor the agent speaks SPDY or WebSocket: each passes the upgrade
// on, and once the container runtime has agreed to it, only copies bytes.
import { badRequest, isPodTerminal, type Pod } from '@coracle/api';
import { passOn } from '@coracle/component/splice';
import { portNumber } from '@coracle/kinds';
import type { ConnectSubresource } from '../../core/request/served-kind.ts';
import { type Agents, accepted } from './agents.ts';
import { forward } from './exchange.ts';
import { containerPath, isOn } from './options.ts';

interface Stream {
  kindName: string;
  options(query: URLSearchParams): object;
  agentPath(pod: Pod, query: URLSearchParams): string;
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
};

const portForward: Stream = {
  kindName: 'PodPortForwardOptions',
  options: (query) => ({ ports: portsOf(query) }),
  agentPath: ({ metadata }, query) =>
    `/portForward/${metadata.namespace}/${metadata.name}?${portsOf(query)
      .map((port) => `port=${port}`)
      .join('&')}`,
};

export function streamSubresources(agents: Agents): Record<string, ConnectSubresource<Pod>> {
  const subresource = ({ kindName, options, agentPath }: Stream): ConnectSubresource<Pod> => ({
    type: 'connect',
    kindName,
    verbs: ['create', 'get'],
    options: ({ query }) => ({ kind: kindName, apiVersion: 'v1', ...options(query) }),
    async connect(pod, request) {
      const path = agentPath(pod, request.query);
      const agent = agents.ofPod(pod);
      if (isPodTerminal(pod)) throw badRequest(`pod ${pod.metadata.name} has ended; its phase is ${pod.status.phase}`);
      if (!request.isUpgrade) throw badRequest('Upgrade request required');
      await passOn(await accepted(await forward(request, agent, path)), request.response);
      return undefined;
    },
  });
  return { exec: subresource(exec), attach: subresource(attach), portforward: subresource(portForward) };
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
