/** A range of IPv4 addresses, which are unsigned 32-bit numbers here. */
export interface Cidr {
  first: number;
  prefixLength: number;
  size: number;
}

const OCTET = '(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)';
const dottedQuad = new RegExp(`^${OCTET}\\.${OCTET}\\.${OCTET}\\.${OCTET}$`);

export function parseIpv4(text: string): number | undefined {
  return dottedQuad
    .exec(text)
    ?.slice(1)
    .reduce((address, part) => address * 256 + Number(part), 0);
}

export function formatIpv4(address: number): string {
  return [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join('.');
}

/** Host bits are dropped: `10.0.0.7/24` is `10.0.0.0/24`. */
export function tryParseCidr(text: string): Cidr | undefined {
  const [, start = '', length] = /^([\d.]+)\/(3[0-2]|[12]?\d)$/.exec(text) ?? [];
  const address = parseIpv4(start);
  if (address === undefined) return undefined;
  const size = 2 ** (32 - Number(length));
  return { first: address - (address % size), prefixLength: Number(length), size };
}

export function parseCidr(text: string): Cidr {
  const cidr = tryParseCidr(text);
  if (!cidr) throw new Error(`${JSON.stringify(text)} is not an IPv4 range such as 10.96.0.0/16`);
  return cidr;
}

export const formatCidr = ({ first, prefixLength }: Cidr): string => `${formatIpv4(first)}/${prefixLength}`;

export const cidrContains = ({ first, size }: Cidr, address: number): boolean =>
  address >= first && address < first + size;

export const cidrsOverlap = (a: Cidr, b: Cidr): boolean => cidrContains(a, b.first) || cidrContains(b, a.first);

/** The address `offset` places after the start of the range. */
export const cidrAddress = (cidr: Cidr, offset: number): string => formatIpv4(cidr.first + offset);
