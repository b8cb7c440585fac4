// Each server chooses uids, versions, times, addresses and ports for itself. Steps and comparisons use placeholders.
import { isPlainObject } from '@coracle/api';

/** What each placeholder stands for on one server. */
export type Choices = Map<string, unknown>;

const UUID = /[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/g;
const CLUSTER_IP = /\b10\.\d+\.\d+\.\d+(?![\d/])/g;
const TOKEN_VOLUME = /kube-api-access-[a-z0-9]{5}/g;
/** The samples and the drawn values are all earlier. */
const isRecentTime = (text: string) => /^\d{4}-\d\d-\d\dT/.test(text) && text > '2025-02';
/** Both servers leave the lower ports to those who ask for one. */
const isAllocatedPort = (port: number) => port > 30_050 && port <= 32_767;

export function maskText(text: string, choices: Choices = new Map()): string {
  const mask = (placeholder: string) => (actual: string) => {
    if (!choices.has(placeholder)) choices.set(placeholder, actual);
    return placeholder;
  };
  return text
    .replace(UUID, mask('<uid>'))
    .replace(CLUSTER_IP, mask('<clusterIP>'))
    .replace(TOKEN_VOLUME, mask('<token>'));
}

/** Keys come out sorted, so that what is drawn from the result does not depend on which server wrote it. */
export function masked(value: unknown, choices: Choices, path = ''): unknown {
  if (Array.isArray(value)) return value.map((item, index) => masked(item, choices, `${path}.${index}`));
  if (isPlainObject(value)) {
    const entries = Object.keys(value).map((key) => [maskText(key), masked(value[key], choices, `${path}.${key}`)]);
    return Object.fromEntries(entries.sort(([a], [b]) => (String(a) < String(b) ? -1 : 1)));
  }
  const placeholder = placeholderFor(value, path);
  if (placeholder) choices.set(placeholder, value);
  return placeholder ?? (typeof value === 'string' ? maskText(value, choices) : value);
}

function placeholderFor(value: unknown, path: string): string | undefined {
  if (path === '.metadata.resourceVersion') return '<resourceVersion>';
  if (typeof value === 'string' && isRecentTime(value)) return `<time of ${path.split('.').at(-1)}>`;
  return typeof value === 'number' && /nodePort$/i.test(path) && isAllocatedPort(value)
    ? `<port at ${path}>`
    : undefined;
}

export function unmasked(body: unknown, choices: Choices): string {
  return JSON.stringify(body, (_, value) => (typeof value === 'string' ? (choices.get(value) ?? value) : value));
}
