import { badRequest } from '../objects/errors.ts';

export interface FieldRequirement {
  field: string;
  value: string;
  /** False for `!=`. */
  equal: boolean;
}

/** Reads a `fieldSelector` parameter, in whose values `\` escapes `,`, `=` and itself. Throws a 400. */
export function parseFieldSelector(text: string): FieldRequirement[] {
  return splitTerms(text).map((term) => {
    const operator = /!=|==|=/.exec(term);
    if (!operator) throw badRequest(`invalid selector: '${text}'; can't understand '${term}'`);
    const value = term.slice(operator.index + operator[0].length).replace(/\\.?|=/gs, (special) => {
      if (/^\\[\\,=]$/.test(special)) return special.slice(1);
      throw badRequest(`invalid field selector: '${special}' is not allowed in a value; write \\\\, \\, or \\=`);
    });
    return { field: term.slice(0, operator.index), value, equal: operator[0] !== '!=' };
  });
}

function splitTerms(text: string): string[] {
  const terms: string[] = [];
  let start = 0;
  for (const { 0: token, index } of text.matchAll(/\\.|,/gs)) {
    if (token !== ',') continue;
    terms.push(text.slice(start, index));
    start = index + 1;
  }
  return [...terms, text.slice(start)].filter(Boolean);
}

export function matchesFields(
  requirements: readonly FieldRequirement[],
  read: (field: string) => string | undefined,
): boolean {
  return requirements.every(({ field, value, equal }) => ((read(field) ?? '') === value) === equal);
}

/** A selector for objects whose fields have exactly these values. */
export function formatFieldSelector(fields: Record<string, string>): string {
  return Object.entries(fields)
    .map(([field, value]) => `${field}=${value.replace(/[\\,=]/g, '\\$&')}`)
    .join(',');
}
