// A shape both reads a value of the file and describes it as JSON Schema, so that an editor and `up` agree.
import { isPlainObject, messageOf } from '@coracle/api';
import { closest } from 'fastest-levenshtein';
import type { Place } from './place.ts';

export interface Shape<T> {
  /** Completes "must be …". */
  expected: string;
  schema: object;
  /** Whether the value is of this shape's type. `read` is given only such values. */
  fits(value: unknown): boolean;
  read(place: Place): T;
}

export type ValueOf<S> = S extends Shape<infer T> ? T : never;

const SHOWN_CHARACTERS = 100;
const quoted = (text: string) => JSON.stringify(text.slice(0, SHOWN_CHARACTERS));

function describeValue({ value, written }: Place): string {
  if (value === null) return 'empty';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return typeof value === 'string' ? `the text ${quoted(value)}` : written;
}

const misfit = (place: Place, expected: string) =>
  place.refuse(`${place.path || 'the file'} must be ${expected}, but is ${describeValue(place)}.`);

export function readAs<T>(shape: Shape<T>, place: Place): T {
  return shape.fits(place.value) ? shape.read(place) : misfit(place, shape.expected);
}

export const truth: Shape<boolean> = {
  expected: 'true or false',
  schema: { type: 'boolean' },
  fits: (value) => typeof value === 'boolean',
  read: ({ value }) => value === true,
};

export const nothing: Shape<undefined> = {
  expected: 'empty',
  schema: { type: 'null' },
  fits: (value) => value === null,
  read: () => undefined,
};

export function wholeNumber(minimum: number, maximum: number): Shape<number> {
  const expected = `a whole number from ${minimum} to ${maximum}`;
  return {
    expected,
    schema: { type: 'integer', minimum, maximum },
    fits: Number.isInteger,
    read(place) {
      const number = Number(place.value);
      if (/^0\d/.test(place.written))
        place.refuse(`YAML reads ${place.written} with its leading zero as octal. Leave the zero out.`);
      return number >= minimum && number <= maximum ? number : misfit(place, expected);
    },
  };
}

/** Text that is not empty. */
export function text(expected: string, pattern?: RegExp): Shape<string> {
  return {
    expected,
    schema: { type: 'string', ...(pattern ? { pattern: pattern.source } : { minLength: 1 }) },
    fits: (value) => typeof value === 'string',
    read(place) {
      const value = String(place.value);
      const isValid = (pattern ? pattern.test(value) : value !== '') && !/\p{Cc}/u.test(value);
      return isValid ? value : misfit(place, expected);
    },
  };
}

/** Text that may look like a number or a boolean, and is taken as it is written. */
export function word(expected: string, pattern?: RegExp): Shape<string> {
  return {
    expected,
    schema: { type: ['string', 'number', 'boolean'], pattern: pattern?.source },
    fits: (value) => typeof value !== 'object',
    read(place) {
      const value = typeof place.value === 'string' ? place.value : place.written;
      return (pattern?.test(value) ?? true) ? value : misfit(place, expected);
    },
  };
}

export function oneOf<const T extends string>(choices: readonly T[]): Shape<T> {
  return {
    expected: `one of ${choices.join(', ')}`,
    schema: { enum: choices },
    fits: (value) => typeof value === 'string',
    read: (place) =>
      choices.find((choice) => choice === place.value) ??
      place.refuse(`${place.path} cannot be ${quoted(place.written)}. ${suggestion(place.written, choices)}`),
  };
}

function suggestion(written: string, choices: readonly string[]): string {
  const bare = (name: string) => name.toLowerCase().replace(/[-_ ]/g, '');
  const bareChoices = choices.map(bare);
  const nearest = choices[bareChoices.indexOf(closest(bare(written.slice(0, SHOWN_CHARACTERS)), bareChoices))];
  return `Did you mean "${nearest}"?`;
}

export function list<T>(item: Shape<T>, maxItems = 100): Shape<T[]> {
  return {
    expected: 'a list',
    schema: { type: 'array', items: item.schema, maxItems },
    fits: Array.isArray,
    read(place) {
      const items = place.items();
      if (items.length > maxItems) place.refuse(`${place.path} has ${items.length} items, and may have ${maxItems}.`);
      return items.map((each) => readAs(item, each));
    },
  };
}

/** A map whose keys are the user's own. */
export function pairs<T>(member: Shape<T>, key: { expected: string; pattern: RegExp }): Shape<[string, T][]> {
  return {
    expected: 'a map',
    schema: { type: 'object', propertyNames: { pattern: key.pattern.source }, additionalProperties: member.schema },
    fits: isPlainObject,
    read: (place) =>
      place.entries().map(([name, each]) => {
        if (!key.pattern.test(name)) each.refuse(`${quoted(name)} in ${place.path} is not ${key.expected}.`);
        return [name, readAs(member, each)];
      }),
  };
}

type Fields = Record<string, Shape<unknown>>;
type FieldValues<F extends Fields, R extends keyof F> = { [K in keyof F]?: ValueOf<F[K]> } & {
  [K in R]: ValueOf<F[K]>;
};

interface FieldRules<R> {
  required?: readonly R[];
  /** Keys for which no value is a slip too costly to take for the default. */
  neverEmpty?: readonly string[];
  /** What to say of keys that people bring from other tools. */
  advice?: ReadonlyMap<string, string>;
}

/** A map with these keys and no others. A key with no value counts as left out, as when its items are commented out. */
export function fields<F extends Fields, R extends keyof F & string = never>(
  shapes: F,
  { required = [], neverEmpty = [], advice }: FieldRules<R> = {},
): Shape<FieldValues<F, R>> {
  const known = new Map(Object.entries(shapes));
  const mayBeEmpty = (key: string) => ![...required, ...neverEmpty].includes(key);
  const properties = Object.fromEntries(
    [...known].map(([key, { schema }]) => [key, mayBeEmpty(key) ? orNull(schema) : schema]),
  );

  function refuseKey(key: string, member: Place, parent: Place): never {
    const cure = advice?.get(key) ?? suggestion(key, [...known.keys()]);
    return member.refuse(`unknown key ${quoted(key)}${parent.path && ` in ${parent.path}`}. ${cure}`);
  }

  return {
    expected: 'a map',
    schema: { type: 'object', properties, additionalProperties: false, ...(required.length > 0 && { required }) },
    fits: isPlainObject,
    read(place) {
      const values: Record<string, unknown> = {};
      for (const [key, member] of place.entries()) {
        const shape = known.get(key) ?? refuseKey(key, member, place);
        if (member.value !== null || !mayBeEmpty(key)) values[key] = readAs(shape, member);
      }
      const missing = required.find((key) => !(key in values));
      if (missing) place.refuse(`${place.path} needs the key "${missing}".`);
      // Each value was read by the shape of its key.
      return values as FieldValues<F, R>;
    },
  };
}

function orNull({ description, anyOf, ...rest }: { description?: string; anyOf?: object[] }): object {
  return { description, anyOf: [...(anyOf ?? [rest]), nothing.schema] };
}

/** The value's type decides between the shapes. */
export function either<S extends Shape<unknown>[]>(...shapes: S): Shape<ValueOf<S[number]>> {
  return {
    expected: shapes.map(({ expected }) => expected).join(', or '),
    schema: { anyOf: shapes.map(({ schema }) => schema) },
    fits: (value) => shapes.some(({ fits }) => fits(value)),
    // One of them fits, or this would not be called.
    read: (place) => shapes.find(({ fits }) => fits(place.value))?.read(place) as ValueOf<S[number]>,
  };
}

export function converted<T, U>(shape: Shape<T>, convert: (value: T, place: Place) => U): Shape<U> {
  return { ...shape, read: (place) => convert(shape.read(place), place) };
}

/** Text that an option's parser reads. Its refusal gets the line. */
export function parsed<T>(expected: string, parse: (text: string, place: Place) => T): Shape<T> {
  return converted(text(expected), (value, place) => {
    try {
      return parse(value, place);
    } catch (error) {
      return place.refuse(`${place.path}: ${messageOf(error)}`);
    }
  });
}

export function described<T>(description: string, shape: Shape<T>): Shape<T> {
  return { ...shape, schema: { description, ...shape.schema } };
}
