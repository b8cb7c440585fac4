// The journal keeps nothing of a Secret but the names of the fields that changed, and a way to tell values apart.
import { createHmac, randomBytes } from 'node:crypto';
import { parseJson, stringifyJson } from '@coracle/api';
import { type Difference, differences } from './fields.ts';

const MAX_FIELDS = 50;

/** It never leaves this process, so that a fingerprint is of no use in guessing a value. */
const key = randomBytes(32);

const fingerprintOf = (value: unknown) =>
  value === undefined ? undefined : createHmac('sha256', key).update(stringifyJson(value)).digest('base64');

export function secretDifferences(before: Buffer, after: Buffer): Difference[] {
  return differences(parseJson(before.toString()), parseJson(after.toString()))
    .slice(0, MAX_FIELDS)
    .map(({ path, from, to }) => ({ path, from: fingerprintOf(from), to: fingerprintOf(to) }));
}
