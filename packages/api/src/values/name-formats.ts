// What is wrong with a name. Users and tools match on these words, so they are Kubernetes' own.
import { isQualifiedName } from './names.ts';

/** Says what is wrong with a value: nothing, if it is well formed. */
export type Format<T = string> = (value: T) => string[];

export function pattern(source: string, maxLength: number, rule: string, ...examples: string[]): Format {
  const expression = new RegExp(`^(?:${source})$`);
  const shown = examples.map((example) => `'${example}', `).join(' or ');
  const message = `${rule} (e.g. ${shown}regex used for validation is '${source}')`;
  return (value) => {
    if (value.length > maxLength) return [`must be no more than ${maxLength} characters`];
    return expression.test(value) ? [] : [message];
  };
}

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const ALPHANUMERIC_ENDS = 'must start and end with an alphanumeric character';

export const dnsSubdomain = pattern(
  `${LABEL}(\\.${LABEL})*`,
  253,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and ${ALPHANUMERIC_ENDS}`,
  'example.com',
);

const UNDERSCORED_LABEL = '_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?';

export const underscoredSubdomain = pattern(
  `${UNDERSCORED_LABEL}(\\.${UNDERSCORED_LABEL})*`,
  253,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or '.', and ${ALPHANUMERIC_ENDS}`,
  'example.com',
);

const undottedLabel = pattern(
  LABEL,
  63,
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and ${ALPHANUMERIC_ENDS}`,
  'my-name',
  '123-abc',
);

export const dnsLabel: Format = (value) =>
  value.includes('.') && dnsSubdomain(value).length === 0 ? ['must not contain dots'] : undottedLabel(value);

export const dns1035Label = pattern(
  '[a-z]([-a-z0-9]*[a-z0-9])?',
  63,
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  'my-name',
  'abc-123',
);

const WORD = '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]';
const wordRule = `consist of alphanumeric characters, '-', '_' or '.', and ${ALPHANUMERIC_ENDS}`;
const namePart = pattern(WORD, 63, `must ${wordRule}`, 'MyName', 'my.name', '123-abc');

/** A label's key, and much else: `name` or `example.com/name`. */
export const qualifiedName: Format = (value) => {
  if (isQualifiedName(value)) return [];
  const parts = value.split('/', 3);
  if (parts.length > 2) {
    return [
      `a qualified name ${namePart('/')} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`,
    ];
  }
  const name = parts.pop() ?? '';
  const [prefix] = parts;
  const prefixFaults = prefix === undefined ? [] : prefix ? dnsSubdomain(prefix) : ['must be non-empty'];
  const nameFaults = name ? namePart(name) : ['must be non-empty', ...namePart(name)];
  return [...prefixFaults.map((fault) => `prefix part ${fault}`), ...nameFaults.map((fault) => `name part ${fault}`)];
};

export const labelValue = pattern(
  `(${WORD})?`,
  63,
  `a valid label must be an empty string or ${wordRule}`,
  'MyValue',
  'my_value',
  '12345',
);
