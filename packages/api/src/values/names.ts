/** No vowels and no digits that pass for them, so that a generated name spells nothing. */
export const NAME_ALPHABET = 'bcdfghjklmnpqrstvwxz2456789';

const SUFFIX_LENGTH = 5;
const MAX_NAME_LENGTH = 63;

/** What `metadata.generateName` yields: the prefix, cut to fit a DNS label, and five random characters. */
export function generateName(prefix: string): string {
  let name = prefix.slice(0, MAX_NAME_LENGTH - SUFFIX_LENGTH);
  for (let i = 0; i < SUFFIX_LENGTH; i++) name += NAME_ALPHABET[Math.floor(Math.random() * NAME_ALPHABET.length)];
  return name;
}

const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';
const dnsLabel = new RegExp(`^${LABEL}$`);
const dnsSubdomain = new RegExp(`^${LABEL}(\\.${LABEL})*$`);
const LABEL_WORD = /^[A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?$/;

export const isDnsLabel = (text: string): boolean => text.length <= 63 && dnsLabel.test(text);

export const isDnsSubdomain = (text: string): boolean => text.length <= 253 && dnsSubdomain.test(text);

export const isLabelValue = (text: string): boolean => text === '' || (text.length <= 63 && LABEL_WORD.test(text));

/** A label key: a name, with an optional DNS subdomain and `/` before it. */
export function isQualifiedName(text: string): boolean {
  const slash = text.indexOf('/');
  const name = text.slice(slash + 1);
  return name !== '' && isLabelValue(name) && (slash < 0 || isDnsSubdomain(text.slice(0, slash)));
}
