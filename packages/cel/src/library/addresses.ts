import { IpAddress, IpRange, ipFamily, isCidr, SPECIAL_RANGES } from '@coracle/api';
import type { Environment } from '@marcbachmann/cel-js';
import type { Macro } from '../engine/adapt.ts';

const { linkLocal, linkLocalMulticast, loopback, unspecified } = SPECIAL_RANGES;
const MULTICAST = ['224.0.0.0/4', '255.255.255.255/32', 'ff00::/8'];

/** Like Kubernetes, this library refuses IPv4 written as IPv6. */
const isMapped = (text: string) => /^::ffff:.*\./i.test(text);
const isAddress = (text: string) => ipFamily(text) !== undefined && !isMapped(text);
const isRange = (text: string) => isCidr(text) && !isMapped(text);

function toAddress(text: string): IpAddress {
  if (!isAddress(text)) throw new Error(`${JSON.stringify(text)} is not an IP address`);
  return new IpAddress(text);
}

function toRange(text: string): IpRange {
  if (!isRange(text)) throw new Error(`${JSON.stringify(text)} is not a CIDR range`);
  return new IpRange(text);
}

export function addAddresses(library: Environment): void {
  // A macro, because a constant named `ip` would clash with the many loop variables of that name.
  library.registerFunction(
    'string.isCanonical(ast): bool',
    ({ args: [argument] }): Macro => ({
      typeCheck: (checker, _, scope) => checker.check(argument, scope) && checker.getType('bool'),
      evaluate(evaluator, _, scope) {
        const text = evaluator.run(argument, scope);
        if (typeof text !== 'string') throw new Error('isCanonical takes a string');
        return String(toAddress(text)) === text;
      },
    }),
  );
  library
    .registerType('IP', IpAddress)
    .registerOperator('IP == IP', (left, right) => String(left) === String(right))
    .registerFunction('ip(string): IP', (text) => toAddress(text))
    .registerFunction('isIP(string): bool', isAddress)
    .registerFunction('string(IP): string', (address: IpAddress) => String(address))
    .registerFunction('IP.family(): int', (address: IpAddress) => (address.family === 'IPv4' ? 4n : 6n))
    .registerFunction('IP.isLoopback(): bool', (address: IpAddress) => address.isIn(...loopback))
    .registerFunction('IP.isUnspecified(): bool', (address: IpAddress) => address.isIn(...unspecified))
    .registerFunction('IP.isLinkLocalUnicast(): bool', (address: IpAddress) => address.isIn(...linkLocal))
    .registerFunction('IP.isLinkLocalMulticast(): bool', (address: IpAddress) => address.isIn(...linkLocalMulticast))
    .registerFunction(
      'IP.isGlobalUnicast(): bool',
      (address: IpAddress) => !address.isIn(...loopback, ...unspecified, ...linkLocal, ...MULTICAST),
    )
    .registerType('CIDR', IpRange)
    .registerOperator('CIDR == CIDR', (left: IpRange, right: IpRange) => String(left) === String(right))
    .registerFunction('cidr(string): CIDR', (text) => toRange(text))
    .registerFunction('isCIDR(string): bool', isRange)
    .registerFunction('string(CIDR): string', (range: IpRange) => String(range))
    .registerFunction('CIDR.masked(): CIDR', (range: IpRange) => range.masked())
    .registerFunction('CIDR.ip(): IP', (range: IpRange) => range.address)
    .registerFunction('CIDR.prefixLength(): int', (range: IpRange) => BigInt(range.prefixLength))
    .registerFunction('CIDR.containsIP(IP): bool', (range: IpRange, address) => range.contains(address))
    .registerFunction('CIDR.containsIP(string): bool', (range: IpRange, text) => range.contains(toAddress(text)))
    .registerFunction('CIDR.containsCIDR(CIDR): bool', (range: IpRange, other) => range.covers(other))
    .registerFunction('CIDR.containsCIDR(string): bool', (range: IpRange, text) => range.covers(toRange(text)));
}
