// A password or a generated name is new in every run, so no run's value can be held against another's. But where the
// undisturbed runs all repeat such a value, as in a connection string or a status, every run must.
import { isPlainObject, type KubeObject, objectKey } from '@coracle/api';

/** A field. Objects of one `generateName` share it, and so do the items of a list. */
export interface Place {
  kind: string;
  /** As `ConfigMap default/site`. */
  object: string;
  path: string;
}

export interface Content {
  object: KubeObject;
  content: unknown;
}

interface Field extends Place {
  /** Each in every form that a copy may take. */
  values: string[][];
  isOriginal: boolean;
}

/** A shorter value may turn up elsewhere by chance. */
const MIN_LENGTH = 6;

function stringsIn(value: unknown, path = ''): [string, string][] {
  if (typeof value === 'string') return [[path, value]];
  if (Array.isArray(value)) return value.flatMap((item) => stringsIn(item, `${path}[]`));
  if (!isPlainObject(value)) return [];
  return Object.entries(value).flatMap(([key, field]) => stringsIn(field, path ? `${path}.${key}` : key));
}

function fieldsOf(objects: readonly Content[]): Map<string, Field> {
  const fields = new Map<string, Field>();
  for (const { object: whole, content } of objects) {
    const { kind, metadata } = whole;
    const name = metadata.generateName ? `${metadata.generateName}*` : metadata.name;
    const object = `${kind} ${objectKey({ ...metadata, name })}`;
    for (const [path, text] of stringsIn(content)) {
      const isSecret = kind === 'Secret' && path.startsWith('data.');
      // Other values that vary, such as the id of a process, may rightly differ between two writes.
      const isOriginal = isSecret || (path === 'metadata.name' && !!metadata.generateName);
      const field = fields.get(`${object} ${path}`) ?? { kind, object, path, values: [], isOriginal };
      field.values.push(isSecret ? [text, Buffer.from(text, 'base64').toString()] : [text]);
      fields.set(`${object} ${path}`, field);
    }
  }
  return fields;
}

/** Undefined if either field is absent. */
function repeats(fields: Map<string, Field>, originalKey: string, copyKey: string): boolean | undefined {
  const [original, texts] = [fields.get(originalKey), fields.get(copyKey)?.values.flat()];
  if (!original || !texts) return undefined;
  const isRepeated = (form: string) => form.length >= MIN_LENGTH && texts.some((text) => text.includes(form));
  return original.values.every((forms) => forms.some(isRepeated));
}

/** Two times may agree in some runs and not in others, so what differs only in digits does not count as random. */
function isRandom(samples: readonly Map<string, Field>[], key: string): boolean {
  const shapes = samples.map((fields) => fields.get(key)?.values[0]?.at(-1)?.replace(/\d/g, ''));
  return new Set(shapes).size > 1;
}

/** The fields of `found` that lack a value which they repeat in all samples. */
export function brokenCopies(
  samples: readonly Content[][],
  found: readonly Content[],
): { original: Place; copy: Place }[] {
  const [usual, fields] = [samples.map(fieldsOf), fieldsOf(found)];
  const originals = [...fields].filter(([key, { isOriginal }]) => isOriginal && isRandom(usual, key));
  return originals.flatMap(([originalKey, original]) =>
    [...fields]
      .filter(([key]) => usual.every((each) => repeats(each, originalKey, key)) && !repeats(fields, originalKey, key))
      .map(([, copy]) => ({ original, copy })),
  );
}
