import { isIPv4, isIPv6, SocketAddress } from 'node:net';
import { ClusterError } from '../../system/cluster-error.ts';

/** A TCP port of the machine that leads into the cluster. */
export interface PublishedPort {
  address: string;
  port: number;
  /** A node port, a host port, or one of the Ingress's two. */
  target: number;
}

export const isPortNumber = (value: unknown) => Number.isInteger(value) && Number(value) > 0 && Number(value) < 65_536;

export const isIngressPort = (target: number) => target === 80 || target === 443;

/** Reads `[ADDRESS:]PORT:TARGET`. An IPv6 address stands in brackets. */
export function parsePublish(text: string): PublishedPort {
  const refusal = (why: string) => new ClusterError(`Cannot publish ${JSON.stringify(text)}: ${why}`);
  const [, given = '127.0.0.1', port, target, protocol = 'tcp'] =
    /^(?:(.+):)?(\d+):(\d+)(?:\/(\w+))?$/.exec(text) ?? [];
  if (!port || !target) throw refusal('use PORT:TARGET or ADDRESS:PORT:TARGET, such as 8080:80.');
  if (protocol.toLowerCase() !== 'tcp') throw refusal('only TCP is forwarded.');
  if (![port, target].map(Number).every(isPortNumber)) throw refusal('a port is a number from 1 to 65535.');
  const address = parseAddress(given);
  if (!address) throw refusal(`${JSON.stringify(given)} is not an IP address such as 127.0.0.1, 0.0.0.0 or [::1].`);
  return { address, port: Number(port), target: Number(target) };
}

function parseAddress(text: string): string | undefined {
  if (isIPv4(text)) return text;
  const address = /^\[([^%]+)\]$/.exec(text)?.[1] ?? '';
  return isIPv6(address) ? new SocketAddress({ address, family: 'ipv6' }).address : undefined;
}

export function formatListener({ address, port }: Pick<PublishedPort, 'address' | 'port'>): string {
  return `${isIPv6(address) ? `[${address}]` : address}:${port}`;
}

/** Whether the kernel would refuse to listen at both. `[::]` stands for the IPv6 addresses only. */
export function listenersClash(one: PublishedPort, other: PublishedPort): boolean {
  if (one.port !== other.port || isIPv6(one.address) !== isIPv6(other.address)) return false;
  return one.address === other.address || [one, other].some(({ address }) => address === '0.0.0.0' || address === '::');
}

export function isPublishedPort(value: unknown): boolean {
  try {
    return typeof value === 'string' && !!parsePublish(value);
  } catch {
    return false;
  }
}
