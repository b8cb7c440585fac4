// IP addresses and ranges of both families, as users write them. The arithmetic for handing addresses out is in ipv4.ts.
import { isIP } from 'node:net';
import ipaddr from 'ipaddr.js';
import { memoize } from './memo.ts';

export type IpFamily = 'IPv4' | 'IPv6';

/** The ranges that mean the sender's own machine or link, where its metadata service may be. */
export const SPECIAL_RANGES = {
  unspecified: ['0.0.0.0/32', '::/128'],
  loopback: ['127.0.0.0/8', '::1/128'],
  linkLocal: ['169.254.0.0/16', 'fe80::/10'],
  linkLocalMulticast: ['224.0.0.0/24', 'ff02::/16'],
} as const;

/**
 * Node.js judges the syntax, because ipaddr.js also reads `127.1` and `0x7f.0.0.1`. Both take a zone (`fe80::1%eth0`),
 * which is free text and must not reach a node's firewall rules.
 */
export function ipFamily(text: string): IpFamily | undefined {
  const version = text.includes('%') ? 0 : isIP(text);
  return version === 0 ? undefined : version === 4 ? 'IPv4' : 'IPv6';
}

export class IpAddress {
  readonly #parsed: ipaddr.IPv4 | ipaddr.IPv6;

  /** Throws if the text has no `ipFamily`. */
  constructor(text: string) {
    if (!ipFamily(text)) throw new Error(`${JSON.stringify(text)} is not an IP address`);
    // ipaddr.js would take `::1.2.3.4` for `::ffff:1.2.3.4`.
    this.#parsed = ipaddr.parse(text.replace(/^::(?=\d+\.)/, '0::'));
  }

  get family(): IpFamily {
    return this.#parsed.kind() === 'ipv4' ? 'IPv4' : 'IPv6';
  }

  get bytes(): number[] {
    return this.#parsed.toByteArray();
  }

  /** `::ffff:10.0.0.1` is a way to reach `10.0.0.1`. */
  unmapped(): IpAddress {
    return new IpAddress(ipaddr.process(String(this)).toString());
  }

  sharesPrefix(other: IpAddress, prefixLength: number): boolean {
    return this.family === other.family && this.#parsed.match(other.#parsed, prefixLength);
  }

  isIn(...ranges: string[]): boolean {
    return ranges.some((range) => parseRecentRange(range).contains(this));
  }

  /** The canonical spelling. */
  toString(): string {
    return this.#parsed instanceof ipaddr.IPv6 ? this.#parsed.toRFC5952String() : this.#parsed.toString();
  }
}

export function isCidr(text: string): boolean {
  const [, address = '', prefixLength] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  const family = ipFamily(address);
  return family !== undefined && Number(prefixLength) <= (family === 'IPv4' ? 32 : 128);
}

export class IpRange {
  /** As it was written, with any bits beyond the prefix. */
  readonly address: IpAddress;
  readonly prefixLength: number;

  /** Throws unless `isCidr`. */
  constructor(text: string) {
    if (!isCidr(text)) throw new Error(`${JSON.stringify(text)} is not a CIDR range`);
    const [address = '', prefixLength] = text.split('/');
    this.address = new IpAddress(address);
    this.prefixLength = Number(prefixLength);
  }

  contains(address: IpAddress): boolean {
    return this.address.sharesPrefix(address, this.prefixLength);
  }

  covers(other: IpRange): boolean {
    return this.prefixLength <= other.prefixLength && this.contains(other.address);
  }

  /** The same range, with the bits beyond its prefix cleared. */
  masked(): IpRange {
    return new IpRange(`${ipaddr[this.address.family].networkAddressFromCIDR(String(this))}/${this.prefixLength}`);
  }

  toString(): string {
    return `${this.address}/${this.prefixLength}`;
  }
}

const parseRecentRange = memoize((text) => new IpRange(text));

/** Whether traffic to this text would go to one of these ranges. */
export function leadsInto(text: string, ranges: readonly string[]): boolean {
  if (!ipFamily(text)) return false;
  const address = new IpAddress(text).unmapped();
  return address.isIn(...ranges);
}

export const isLoopback = (text: string): boolean => leadsInto(text, SPECIAL_RANGES.loopback);
export const isLinkLocal = (text: string): boolean => leadsInto(text, SPECIAL_RANGES.linkLocal);
