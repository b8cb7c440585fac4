import { isIP } from 'node:net';
import type { Environment } from '@marcbachmann/cel-js';
import type { Macro } from '../engine/adapt.ts';

class Address {
  readonly text: string;
  readonly family: 'ipv4' | 'ipv6';

  constructor(text: string) {
    if (!isAddress(text)) throw new Error(`${JSON.stringify(text)} is not an IP address`);
    this.family = isIP(text) === 4 ? 'ipv4' : 'ipv6';
    this.text = this.family === 'ipv4' ? text : new URL(`http://[${text}]`).hostname.slice(1, -1);
  }

  /** The numbers between the dots or colons, with those that `::` stands for. */
  groups(): string[] {
    if (this.family === 'ipv4') return this.text.split('.');
    const [head = [], tail = []] = this.text.split('::').map((half) => half.split(':').filter(Boolean));
    return [...head, ...Array(8 - head.length - tail.length).fill('0'), ...tail];
  }

  bits(): bigint {
    const [width, prefix] = this.family === 'ipv4' ? [8n, ''] : [16n, '0x'];
    return this.groups().reduce((bits, group) => (bits << width) + BigInt(prefix + group), 0n);
  }

  isIn(...ranges: string[]): boolean {
    return ranges.some((range) => new Range(range).contains(this));
  }
}

class Range {
  readonly address: Address;
  readonly prefixLength: number;

  constructor(text: string) {
    if (!isRange(text)) throw new Error(`${JSON.stringify(text)} is not a CIDR range`);
    const [address = '', prefixLength] = text.split('/');
    this.address = new Address(address);
    this.prefixLength = Number(prefixLength);
  }

  contains(address: Address): boolean {
    const hostBits = BigInt((address.family === 'ipv4' ? 32 : 128) - this.prefixLength);
    return address.family === this.address.family && address.bits() >> hostBits === this.address.bits() >> hostBits;
  }

  /** The same range, with the bits beyond its prefix cleared. */
  masked(): Range {
    const [width, radix, separator] = this.address.family === 'ipv4' ? [8, 10, '.'] : [16, 16, ':'];
    const groups = this.address.groups().map((group, index) => {
      const cleared = width - Math.min(width, Math.max(0, this.prefixLength - index * width));
      return ((Number.parseInt(group, radix) >> cleared) << cleared).toString(radix);
    });
    return new Range(`${groups.join(separator)}/${this.prefixLength}`);
  }

  toString(): string {
    return `${this.address.text}/${this.prefixLength}`;
  }

  covers(other: Range): boolean {
    return this.prefixLength <= other.prefixLength && this.contains(other.address);
  }
}

/** Like Kubernetes, this refuses zones and IPv4 written as IPv6. */
function isAddress(text: string): boolean {
  return isIP(text) !== 0 && !text.includes('%') && !/^::ffff:.*\./i.test(text);
}

function isRange(text: string): boolean {
  const [, address = '', prefixLength] = /^([^/]+)\/(0|[1-9]\d{0,2})$/.exec(text) ?? [];
  return isAddress(address) && Number(prefixLength) <= (isIP(address) === 4 ? 32 : 128);
}

const linkLocal = ['169.254.0.0/16', 'fe80::/10'];
const loopback = ['127.0.0.0/8', '::1/128'];
const unspecified = ['0.0.0.0/32', '::/128'];
const multicast = ['224.0.0.0/4', '255.255.255.255/32', 'ff00::/8'];

export function addAddresses(library: Environment): void {
  // A macro, because a constant named `ip` would clash with the many loop variables of that name.
  library.registerFunction(
    'string.isCanonical(ast): bool',
    ({ args: [argument] }): Macro => ({
      typeCheck: (checker, _, scope) => checker.check(argument, scope) && checker.getType('bool'),
      evaluate(evaluator, _, scope) {
        const text = evaluator.run(argument, scope);
        if (typeof text !== 'string') throw new Error('isCanonical takes a string');
        return new Address(text).text === text;
      },
    }),
  );
  library
    .registerType('IP', Address)
    .registerOperator('IP == IP', (left, right) => left.text === right.text)
    .registerFunction('ip(string): IP', (text) => new Address(text))
    .registerFunction('isIP(string): bool', isAddress)
    .registerFunction('string(IP): string', (address: Address) => address.text)
    .registerFunction('IP.family(): int', (address: Address) => (address.family === 'ipv4' ? 4n : 6n))
    .registerFunction('IP.isLoopback(): bool', (address: Address) => address.isIn(...loopback))
    .registerFunction('IP.isUnspecified(): bool', (address: Address) => address.isIn(...unspecified))
    .registerFunction('IP.isLinkLocalUnicast(): bool', (address: Address) => address.isIn(...linkLocal))
    .registerFunction('IP.isLinkLocalMulticast(): bool', (address: Address) =>
      address.isIn('224.0.0.0/24', 'ff02::/16'),
    )
    .registerFunction(
      'IP.isGlobalUnicast(): bool',
      (address: Address) => !address.isIn(...loopback, ...unspecified, ...linkLocal, ...multicast),
    )
    .registerType('CIDR', Range)
    .registerOperator('CIDR == CIDR', (left: Range, right: Range) => String(left) === String(right))
    .registerFunction('cidr(string): CIDR', (text) => new Range(text))
    .registerFunction('isCIDR(string): bool', isRange)
    .registerFunction('string(CIDR): string', (range: Range) => String(range))
    .registerFunction('CIDR.masked(): CIDR', (range: Range) => range.masked())
    .registerFunction('CIDR.ip(): IP', (range: Range) => range.address)
    .registerFunction('CIDR.prefixLength(): int', (range: Range) => BigInt(range.prefixLength))
    .registerFunction('CIDR.containsIP(IP): bool', (range: Range, address) => range.contains(address))
    .registerFunction('CIDR.containsIP(string): bool', (range: Range, text) => range.contains(new Address(text)))
    .registerFunction('CIDR.containsCIDR(CIDR): bool', (range: Range, other) => range.covers(other))
    .registerFunction('CIDR.containsCIDR(string): bool', (range: Range, text) => range.covers(new Range(text)));
}
