import { createHash } from 'node:crypto';
import { NAME_ALPHABET, type PodTemplateSpec } from '@coracle/api';

const HASH_LENGTH = 10;

function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return String(value);
  const fields = Object.entries(value).filter(([, field]) => field !== undefined && field !== null);
  fields.sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${fields.map(([name, field]) => `${JSON.stringify(name)}:${canonical(field)}`).join()}}`;
}

/** Names a template. After a clash of names, a higher `collisionCount` gives it another. */
export function templateHash(template: PodTemplateSpec, collisionCount = 0): string {
  const digest = createHash('sha256')
    .update(`${canonical(template)}${collisionCount}`)
    .digest();
  return Array.from(digest.subarray(0, HASH_LENGTH), (byte) => NAME_ALPHABET[byte % NAME_ALPHABET.length]).join('');
}

/** The template with these labels set. An undefined value removes its label. */
export function withLabels(template: PodTemplateSpec, changes: Record<string, string | undefined>): PodTemplateSpec {
  const labels = { ...template.metadata.labels };
  for (const [key, value] of Object.entries(changes)) {
    if (value === undefined) delete labels[key];
    else labels[key] = value;
  }
  return { ...template, metadata: { ...template.metadata, labels } };
}
