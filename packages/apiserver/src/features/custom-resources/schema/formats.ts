import { isIPv4, isIPv6 } from 'node:net';
import { isCidr, isDnsLabel, isDnsSubdomain } from '@coracle/api';
import { isUri } from '@coracle/cel';
import { isBase64, isTime } from '@coracle/schema';

const matching = (pattern: RegExp) => (text: string) => text.length <= 1024 && pattern.test(text);
const uuid = (version: string) =>
  matching(new RegExp(`^[0-9a-f]{8}-?[0-9a-f]{4}-?${version}[0-9a-f]{3}-?[0-9a-f]{4}-?[0-9a-f]{12}$`, 'i'));

/** By name, without dashes. As in Kubernetes, a format that is not here accepts any string. */
const formats = new Map<string, (text: string) => boolean>([
  ['byte', isBase64],
  ['date', (text) => isTime(`${text}T00:00:00Z`)],
  ['datetime', (text) => isTime(text.toUpperCase())],
  [
    'duration',
    matching(/^[-+]?(0|(\d+(\.\d+)? ?([nuµm]?s|[mhdw]|hr|wk|(nano|micro|milli|sec|min|hour|day|week)[a-z]*) ?)+)$/),
  ],
  ['ipv4', isIPv4],
  ['ipv6', isIPv6],
  // This format alone lets a prefix length begin with zeros.
  ['cidr', (text) => isCidr(text.replace(/\/0{1,2}(?=\d)/, '/'))],
  ['mac', matching(/^[0-9a-f]{2}([:-][0-9a-f]{2}){5}(([:-][0-9a-f]{2}){2})?$|^[0-9a-f]{4}(\.[0-9a-f]{4}){2,3}$/i)],
  ['hostname', (text) => isDnsSubdomain(text.toLowerCase())],
  ['email', matching(/^[^@\s]+@[^@\s]+$|^[^<>]*<[^@\s]+@[^@\s]+>$/)],
  ['uri', isUri],
  ['uuid', uuid('[0-9a-f]')],
  ['uuid3', uuid('3')],
  ['uuid4', uuid('4')],
  ['uuid5', uuid('5')],
  ['bsonobjectid', matching(/^[0-9a-f]{24}$/i)],
  ['hexcolor', matching(/^#?([0-9a-f]{3}){1,2}$/i)],
  ['rgbcolor', matching(/^rgb\((\s*(25[0-5]|2[0-4]\d|1?\d?\d)\s*(,|(?=\)))){3}\)$/)],
  ['k8sshortname', isDnsLabel],
  ['k8slongname', isDnsSubdomain],
]);

export function fitsFormat(text: string, format: string): boolean {
  return formats.get(format.replaceAll('-', ''))?.(text) ?? true;
}
