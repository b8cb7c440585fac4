// The formats of names and other small values. Users and tools match on these words, so they are Kubernetes' own.
import { IpAddress, IpRange, ipFamily, isCidr } from '@coracle/api';
import { dnsSubdomain, type Format, pattern } from '@coracle/api/formats';

export {
  dns1035Label,
  dnsLabel,
  dnsSubdomain,
  type Format,
  labelValue,
  qualifiedName,
  underscoredSubdomain,
} from '@coracle/api/formats';

const keyCharacters = pattern(
  '[-._a-zA-Z0-9]+',
  253,
  "a valid config key must consist of alphanumeric characters, '-', '_' or '.'",
  'key.name',
  'KEY_NAME',
  'key-name',
);

/** A key of a ConfigMap or Secret. It becomes a file's name, and names that start with `..` are the volume's own. */
export const configKey: Format = (value) => {
  if (value === '.' || value === '..') return [`must not be '${value}'`];
  const faults = keyCharacters(value);
  return value.startsWith('..') ? [...faults, "must not start with '..'"] : faults;
};

export const headerName = pattern(
  '[-A-Za-z0-9]+',
  Number.POSITIVE_INFINITY,
  "a valid HTTP header must consist of alphanumeric characters or '-'",
  'X-Header-Name',
);

export const percent = pattern(
  '[0-9]+%',
  Number.POSITIVE_INFINITY,
  "a valid percent string must be a numeric string followed by an ending '%'",
  '1%',
  '93%',
);

/** A format from its rules: each is a test that a bad value passes, and what to say then. */
function refusing<T = string>(...rules: [isBad: (value: T) => boolean, message: string][]): Format<T> {
  return (value) => rules.filter(([isBad]) => isBad(value)).map(([, message]) => message);
}

export const variableName = refusing([
  (value) => !/^[ -<>-~]+$/.test(value),
  "a valid environment variable name must consist only of printable ASCII characters other than '='",
]);

export const portName = refusing(
  [(value) => value.length > 15, 'must be no more than 15 characters'],
  [(value) => !/^[-a-z0-9]+$/.test(value), 'must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)'],
  [(value) => !/[a-z]/.test(value), 'must contain at least one letter (a-z)'],
  [(value) => value.includes('--'), 'must not contain consecutive hyphens'],
  [(value) => value.startsWith('-') || value.endsWith('-'), 'must not begin or end with a hyphen'],
);

/** The least that any name must satisfy, since it becomes one segment of a URL. */
export const pathSegment = refusing(
  [(value) => value === '.', "may not be '.'"],
  [(value) => value === '..', "may not be '..'"],
  [(value) => value.includes('/'), "may not contain '/'"],
  [(value) => value.includes('%'), "may not contain '%'"],
);

export const noBacksteps = refusing([(value) => `/${value}/`.includes('/../'), "must not contain '..'"]);

export const descendingPath: Format = (value) => [
  ...(value.startsWith('/') ? ['must be a relative path'] : []),
  ...noBacksteps(value),
];

export const between = (low: number, high: number) =>
  refusing<number | bigint>([(value) => value < low || value > high, `must be between ${low} and ${high}, inclusive`]);

export const atLeast = (low: number) =>
  refusing<number | bigint>([(value) => value < low, `must be greater than or equal to ${low}`]);

export const nonNegative = atLeast(0);
export const positive = refusing<number | bigint>([(value) => value <= 0, 'must be greater than zero']);
export const portNumber = between(1, 65535);
export const unixId = between(0, 2 ** 31 - 1);

export const portNumberOrName: Format<number | string> = (value) =>
  typeof value === 'string' ? portName(value) : portNumber(value);

export const ipAddress = refusing([
  (value) => !ipFamily(value),
  'must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)',
]);

export const cidr = refusing([
  (value) => !isCidr(value),
  'must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)',
]);

const spelledAs = (canonical: string, value: string): string[] =>
  value === canonical ? [] : [`must be in canonical form (${JSON.stringify(canonical)})`];

const isMapped = (address: IpAddress): boolean => address.unmapped().family !== address.family;

/** Newer fields take only one spelling of each address, so that texts can be compared. */
export const canonicalAddress: Format = (value) => {
  if (!ipFamily(value)) return ipAddress(value);
  const address = new IpAddress(value);
  return isMapped(address) ? ['must not be an IPv4-mapped IPv6 address'] : spelledAs(String(address), value);
};

export const canonicalCidr: Format = (value) => {
  if (!isCidr(value)) return cidr(value);
  const range = new IpRange(value);
  if (isMapped(range.address)) return ['must not have an IPv4-mapped IPv6 address'];
  if (String(range.masked()) !== String(range)) return ['must not have bits set beyond the prefix length'];
  return spelledAs(String(range), value);
};

/** For the few fields in which the empty string is a choice of its own. */
export const emptyOr =
  (format: Format): Format =>
  (value) =>
    value ? format(value) : [];

export const atMost = (high: number) =>
  refusing<number | bigint>([(value) => value > high, `must be less than or equal to ${high}`]);

/** Such as `example.com/queue`. */
export const domainPrefixedPath: Format = (value) => {
  const [, domain, path = ''] = /^([^/]+)\/(.+)$/s.exec(value) ?? [];
  if (!domain) return ['must be a domain-prefixed path (such as "acme.io/foo")'];
  return [...dnsSubdomain(domain), ...(/[A-Za-z0-9/\-._~%!$&'()*+,;=:]/.test(path) ? [] : ['Invalid path'])];
};
