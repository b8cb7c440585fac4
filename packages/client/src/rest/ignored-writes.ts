// Where a kind has a status subresource, a write to the object ignores `status`, and a write to the subresource ignores
// `spec`. The server answers both with success and no warning, so only its answer shows what it left out.
import { isPlainObject } from '@coracle/api';

/** Advice, if the `answer` to a write lacks a part that was `sent` to the wrong place. */
export function ignoredPart(sent: unknown, answer: unknown, subresource: string | undefined): string | undefined {
  if (!isPlainObject(sent) || !isPlainObject(answer)) return undefined;
  if (!subresource && !holds(answer.status, sent.status))
    return "status was not stored as sent: write it with updateStatus, or with { subresource: 'status' }";
  if (subresource === 'status' && !holds(answer.spec, sent.spec))
    return 'spec was not stored as sent: a write to the status changes nothing else';
  return undefined;
}

/** The server may add defaults, and leave out what is empty. */
function holds(stored: unknown, sent: unknown): boolean {
  if (sent === undefined || sent === null) return true;
  if (Array.isArray(sent))
    return sent.every((item, index) => holds(Array.isArray(stored) ? stored[index] : undefined, item));
  if (isPlainObject(sent))
    return Object.entries(sent).every(([key, value]) => holds(isPlainObject(stored) ? stored[key] : undefined, value));
  return stored === undefined ? !sent : String(stored) === String(sent);
}
