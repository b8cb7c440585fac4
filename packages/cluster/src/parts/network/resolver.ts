import { isIPv4 } from 'node:net';
import { isLinkLocal, isLoopback } from '@coracle/api';
import { readIfPresent } from '../../system/files.ts';

/** A service on the machine's loopback, which nodes reach at the same port of the gateway address. */
export interface LoopbackService {
  address: string;
  port: number;
}

export interface NodeResolver {
  resolvConf: string;
  loopback?: LoopbackService;
}

export function nameServers(resolvConf: string): string[] {
  return [...resolvConf.matchAll(/^\s*nameserver\s+(\S+)/gm)].map(([, address = '']) => address).filter(isIPv4);
}

/** Nodes cannot reach link-local addresses at all, and have a loopback of their own. */
const isReachable = (address: string) => !isLoopback(address) && !isLinkLocal(address);

/** `behindStub` is systemd-resolved's list of real servers: its stub answers only clients on loopback. */
export function planResolver(machine: string, behindStub: string, gateway?: string): NodeResolver {
  const source = nameServers(machine).includes('127.0.0.53') && behindStub ? behindStub : machine;
  const settings = source.split('\n').filter((line) => /^(search|domain|options)\s/.test(line));
  const render = (servers: string[]) =>
    [...servers.map((server) => `nameserver ${server}`), ...settings, ''].join('\n');

  const servers = nameServers(source);
  const [first = '127.0.0.1'] = servers;
  if (gateway === undefined) return { resolvConf: render(servers) };
  if (isReachable(first)) return { resolvConf: render(servers.filter(isReachable)) };
  return { resolvConf: render([gateway]), loopback: { address: first, port: 53 } };
}

export function machineResolvConf(): string {
  return readIfPresent('/etc/resolv.conf') ?? '';
}

/** With no gateway, for a node that shares the machine's network. */
export function nodeResolver(gateway?: string): NodeResolver {
  return planResolver(machineResolvConf(), readIfPresent('/run/systemd/resolve/resolv.conf') ?? '', gateway);
}

/** The URL at which nodes reach a registry mirror, which may be on the machine's loopback. */
export function mirrorForNodes(mirror: string, gateway: string): { url: string; loopback?: LoopbackService } {
  const url = new URL(mirror);
  const address = url.hostname === 'localhost' ? '127.0.0.1' : url.hostname;
  if (!isIPv4(address) || !isLoopback(address)) return { url: mirror };
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
  url.hostname = gateway;
  return { url: url.href.replace(/\/$/, ''), loopback: { address, port } };
}
