// `ip('10.0.0.1')` and `cidr('10.0.0.0/8')`.
import { IpAddress, IpRange, ipFamily, isCidr, SPECIAL_RANGES } from '@coracle/api';
import { declaring } from '../functions/overload.ts';
import { bySize, type Price, SCANNING, scan } from '../functions/prices.ts';
import { attempt, Failure, fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { cite } from '../values/text.ts';
import { Type } from '../values/types.ts';
import { Instance, sizeOf } from '../values/values.ts';
import { addressFault, rangeFault } from './address-faults.ts';
import { succeeds } from './parsing.ts';

export const IP = new Type('net.IP', { isNullable: true });
export const CIDR = new Type('net.CIDR', { isNullable: true });
const declare = declaring({ IP, CIDR });

class Ip extends Instance {
  readonly type = IP;
  readonly address: IpAddress;

  constructor(address: IpAddress) {
    super();
    this.address = address;
  }

  override get size(): number {
    return this.address.bytes.length;
  }

  override get identity(): string {
    return String(this.address);
  }
}

class Cidr extends Instance {
  readonly type = CIDR;
  readonly range: IpRange;

  constructor(range: IpRange) {
    super();
    this.range = range;
  }

  override get size(): number {
    return Math.ceil(this.range.prefixLength / 8);
  }

  override get identity(): string {
    return String(this.range);
  }
}

function refuseMapped(address: IpAddress, text: string): void {
  if (address.isIn('::ffff:0:0/96')) fail(`IPv4-mapped IPv6 address ${cite(text)} is not allowed`);
}

function readIp(text: string): Ip {
  exert(30);
  if (ipFamily(text.replace(/%.+/s, '')) === 'IPv6' && text.includes('%'))
    fail(`IP address ${cite(text)} with zone value is not allowed`);
  if (!ipFamily(text))
    fail(`IP Address ${cite(text)} parse error during conversion from string: ${addressFault(text)}`);
  const address = new IpAddress(text);
  refuseMapped(address, text);
  return new Ip(address);
}

const NO_NETWORK = 'network address parse error during conversion from string';

function readRange(text: string): IpRange {
  if (!isCidr(text)) fail(`${NO_NETWORK}: netip.ParsePrefix(${cite(text)}): ${rangeFault(text)}`);
  const range = new IpRange(text);
  refuseMapped(range.address, text);
  return range;
}

function readCidr(text: string): Cidr {
  exert(30);
  const range = attempt(() => readRange(text));
  return range instanceof Failure ? fail(`${NO_NETWORK}: ${range.message}`) : new Cidr(range);
}

/** Go tells a link's multicast by the scope alone, whatever the flags before it. */
function isLinkLocalMulticast(address: IpAddress): boolean {
  const [first, second = 0] = address.bytes;
  return address.family === 'IPv4' ? address.isIn('224.0.0.0/24') : first === 0xff && second % 16 === 2;
}

const { unspecified, loopback, linkLocal } = SPECIAL_RANGES;
const NOT_GLOBAL = [...unspecified, ...loopback, ...linkLocal, '255.255.255.255/32', '224.0.0.0/4', 'ff00::/8'];

const holds = ({ range }: Cidr, { address }: Ip) => range.contains(address);
const covers = (outer: Cidr, inner: Cidr) => outer.range.covers(inner.range);

function holdsText(range: Cidr, text: string): boolean {
  const address = attempt(() => readIp(text));
  return address instanceof Failure ? fail('no such overload') : holds(range, address);
}

/** An address has 16 bytes at most. A second argument that is a string must be read first. */
function containment(cost: (bytes: number) => number, isText: boolean): Price {
  return {
    actual: (range, other) => cost(sizeOf(range)) + (isText ? scan(sizeOf(other)) : 0),
    estimate: (_, other) => ({ cost: cost(16) + (isText ? scan(other.size.max) : 0) }),
  };
}

const ofAddress = (bytes: number) => scan(2 * bytes);
const ofRange = (bytes: number) => scan(2 * bytes) + scan(bytes) + 1;

export const addresses = [
  declare('ip(string): IP', readIp, SCANNING),
  declare('isIP(string): bool', succeeds(readIp), SCANNING),
  declare(
    'ip.isCanonical(string): bool',
    (text: string) => readIp(text).identity === text,
    bySize((length) => scan(2 * length)),
  ),
  declare('string(IP): string', ({ identity }: Ip) => identity),
  declare('IP.family(): int', ({ address }: Ip) => (address.family === 'IPv4' ? 4n : 6n)),
  declare('IP.isUnspecified(): bool', ({ address }: Ip) => address.isIn(...unspecified)),
  declare('IP.isLoopback(): bool', ({ address }: Ip) => address.isIn(...loopback)),
  declare('IP.isLinkLocalUnicast(): bool', ({ address }: Ip) => address.isIn(...linkLocal)),
  declare('IP.isLinkLocalMulticast(): bool', ({ address }: Ip) => isLinkLocalMulticast(address)),
  declare('IP.isGlobalUnicast(): bool', ({ address }: Ip) => !address.isIn(...NOT_GLOBAL)),

  declare('cidr(string): CIDR', readCidr, SCANNING),
  declare('isCIDR(string): bool', succeeds(readCidr), SCANNING),
  declare('string(CIDR): string', ({ identity }: Cidr) => identity),
  declare('CIDR.ip(): IP', ({ range }: Cidr) => new Ip(range.address)),
  declare('CIDR.prefixLength(): int', ({ range }: Cidr) => BigInt(range.prefixLength)),
  declare('CIDR.masked(): CIDR', ({ range }: Cidr) => new Cidr(range.masked())),
  declare('CIDR.containsIP(string): bool', holdsText, containment(ofAddress, true)),
  declare('CIDR.containsIP(IP): bool', holds, containment(ofAddress, false)),
  declare(
    'CIDR.containsCIDR(string): bool',
    (outer: Cidr, text: string) => covers(outer, readCidr(text)),
    containment(ofRange, true),
  ),
  declare('CIDR.containsCIDR(CIDR): bool', covers, containment(ofRange, false)),
];
