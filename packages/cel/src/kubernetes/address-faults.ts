// Why a text is no address or range, in the words of Go's parser, which a failed rule's message quotes.
import { ipFamily } from '@coracle/api';
import { cite } from '../values/text.ts';

export function addressFault(text: string): string {
  const separator = /[.:%]/.exec(text)?.[0];
  if (separator === '%') return `ParseAddr(${cite(text)}): missing IPv6 address`;
  return `ParseAddr(${cite(text)}): ${separator === '.' ? ipv4Fault(text) : separator ? ipv6Fault(text) : 'unable to parse IP'}`;
}

function ipv4Fault(text: string): string {
  let offset = 0;
  const fields = text.split('.', 6);
  for (const [index, field] of fields.entries()) {
    const digits = /^\d*/.exec(field)?.[0] ?? '';
    if (/^0\d/.test(digits)) return 'IPv4 field has octet with leading zero';
    if (Number(digits) > 255) return 'IPv4 field has value >255';
    if (digits !== field) return `unexpected character (at ${cite(text.slice(offset + digits.length))})`;
    const isLastDot = offset + field.length === text.length - 1;
    if (field === '' || isLastDot)
      return `IPv4 field must have at least one digit (at ${cite(text.slice(offset + field.length))})`;
    if (index === 3) return 'IPv4 address too long';
    offset += field.length + 1;
  }
  return 'IPv4 address too short';
}

function ipv6Fault(text: string): string {
  if (/^[^%]*%$/.test(text)) return 'zone must be a non-empty string';
  let hasGap = text.startsWith('::');
  let rest = (text.split('%', 1)[0] ?? '').slice(hasGap ? 2 : 0);
  const at = (why: string) => `${why} (at ${cite(rest)})`;
  for (let fields = 1; fields <= 8; fields++) {
    const digits = /^[\da-f]*/i.exec(rest)?.[0] ?? '';
    if (digits.length > 4) return at('each group must have 4 or less digits');
    if (digits === '') return at('each colon-separated field must have at least one digit');
    if (rest[digits.length] === '.') {
      return hasGap || fields === 7
        ? ipv4Fault(rest)
        : at('embedded IPv4 address must replace the final 2 fields of the address');
    }
    rest = rest.slice(digits.length);
    if (rest !== '' && !rest.startsWith(':')) return at('unexpected character, want colon');
    if (rest === ':') return at('colon must be followed by more characters');
    rest = rest.slice(1);
    if (rest.startsWith(':') && hasGap) return at('multiple :: in address');
    if (rest.startsWith(':')) [hasGap, rest] = [true, rest.slice(1)];
    if (rest === '') return hasGap ? 'the :: must expand to at least one field of zeros' : 'address string too short';
  }
  return at('trailing garbage after address');
}

export function rangeFault(text: string): string {
  const slash = text.lastIndexOf('/');
  const [address, bits] = [text.slice(0, slash), text.slice(slash + 1)];
  if (slash < 0) return "no '/'";
  if (ipFamily(address))
    return /^(0|[1-9]\d*)$/.test(bits) ? 'prefix length out of range' : `bad bits after slash: ${cite(bits)}`;
  return ipFamily(address.replace(/%.+/s, '')) === 'IPv6'
    ? 'IPv6 zones cannot be present in a prefix'
    : addressFault(address);
}
