// Reads the options that a request gives in its query.
import { badRequest, type FieldError, invalid } from '@coracle/api';

export function refuseOptions(kind: string, errors: FieldError[]): void {
  if (errors.length > 0) throw invalid({ group: 'meta.k8s.io', kind }, '', errors);
}

/** Any value but `false` and `0` is true, the empty one too. */
export function booleanIn(query: URLSearchParams, name: string): boolean | undefined {
  const text = query.get(name);
  return text === null ? undefined : text !== '0' && text.toLowerCase() !== 'false';
}

export function integerIn(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (!text) return undefined;
  if (!/^-?\d{1,19}$/.test(text)) throw badRequest(`${name} must be an integer, not ${JSON.stringify(text)}`);
  return Number(text);
}

/** Undefined if the client wants the latest, and 0 if any will do. */
export function resourceVersionIn(query: URLSearchParams): number | undefined {
  const text = query.get('resourceVersion');
  if (!text) return undefined;
  if (!/^\d{1,20}$/.test(text)) throw badRequest(`invalid resource version: ${JSON.stringify(text)} is not a number`);
  return Number(text);
}
