// What may follow `--to`: `svc/db:5432`, `pod/db-0`, `db.shop:postgres`, `10.72.0.5:53/udp`.
import { isDnsSubdomain, parseIpv4 } from '@coracle/api';

export interface WantedPort {
  /** A number or a name. Without one, every port that the target has. */
  readonly port: number | string | undefined;
  /** Without one, a number is TCP unless the target has it only for another protocol. */
  readonly protocol: string | undefined;
}

export type Target = WantedPort & {
  readonly form: 'object' | 'address' | 'host';
  /** `KIND/NAME`, an IPv4 address, or a host name in lower case. */
  readonly name: string;
};

export function parseTarget(text: string): Target {
  const [, written = '', port, protocol] = /^([^:]+)(?::([a-z0-9-]+)(?:\/(tcp|udp|sctp))?)?$/i.exec(text) ?? [];
  const name = written.toLowerCase();
  const form = name.includes('/') ? 'object' : parseIpv4(name) === undefined ? 'host' : 'address';
  if (form === 'host' && !isDnsSubdomain(name.replace(/\.$/, '')))
    throw new Error(`${JSON.stringify(text)} is not TARGET[:PORT], such as svc/db:5432, pod/db-0 or db.shop:53/udp`);
  const number = /^\d+$/.test(port ?? '') ? Number(port) : undefined;
  if (number === 0 || (number ?? 0) > 65_535) throw new Error(`a port is from 1 to 65535, and not ${port}`);
  return { form, name, port: number ?? port, protocol: protocol?.toUpperCase() };
}

/** Those of a Service's or a pod's ports that are meant. */
export function portsMeant<T extends { name?: string; port: number; protocol?: string }>(
  ports: readonly T[],
  wanted: WantedPort,
): T[] {
  const named = ports.filter(({ name, port }) => wanted.port === undefined || [name, port].includes(wanted.port));
  const withProtocol = named.filter(({ protocol = 'TCP' }) => protocol === (wanted.protocol ?? 'TCP'));
  return wanted.protocol || (wanted.port !== undefined && withProtocol.length > 0) ? withProtocol : named;
}
