// A function has one overload for each list of argument types that it takes.
import {
  BOOL,
  BYTES,
  DOUBLE,
  DURATION,
  DYN,
  INT,
  LIST,
  MAP,
  OPTIONAL,
  STRING,
  TIMESTAMP,
  TYPE,
  Type,
  UINT,
} from '../values/types.ts';
import { typeOf, type Value } from '../values/values.ts';
import { flat, type Price } from './prices.ts';

export interface Overload {
  readonly name: string;
  readonly isMethod: boolean;
  /** A method's receiver comes first. */
  readonly params: readonly Type[];
  readonly result: Type;
  readonly price: Price;
  /** Only for arguments that it `accepts`. */
  run(...args: Value[]): Value;
}

/** Each declares the types of its own parameters, which its signature vouches for. */
type Implementation = (...args: never[]) => Value;

/** The signature is `name(string, int): bool`, or `string.name(int): bool` for a method. `A` and `B` are any types. */
export type Declare = (signature: string, run: Implementation, price?: Price) => Overload;

const STANDARD_TYPES = {
  ...{ bool: BOOL, int: INT, uint: UINT, double: DOUBLE, string: STRING, bytes: BYTES, dyn: DYN, type: TYPE },
  ...{ duration: DURATION, timestamp: TIMESTAMP, list: LIST, map: MAP, optional: OPTIONAL },
  A: new Type('A', { isVariable: true }),
  B: new Type('B', { isVariable: true }),
};

const UNIT_PRICE = flat(1);

/** Declares overloads whose signatures may name these types too. */
export function declaring(ownTypes: Readonly<Record<string, Type>>): Declare {
  const types = new Map(Object.entries({ ...STANDARD_TYPES, ...ownTypes }));

  /** Takes from the words as far as a closing `>`. */
  function readTypes(words: string[]): Type[] {
    const read: Type[] = [];
    for (let word = words.shift(); word && word !== '>'; word = words.shift()) {
      const type = types.get(word.replace('<', ''));
      if (!type) throw new Error(`a signature names the unknown type ${word}`);
      read.push(word.endsWith('<') ? type.of(...readTypes(words)) : type);
    }
    return read;
  }

  return (signature, run, price = UNIT_PRICE) => {
    const [, head = '', tail = ''] = /^(.*?)\((.*)$/.exec(signature) ?? [];
    // `optional.of` is a function, as `optional` alone is no type.
    const [, receiver = '', word = ''] = /^((\w+)(?:<.*>)?)\./.exec(head) ?? [];
    const isMethod = types.has(word) && receiver !== 'optional';
    const params = readTypes(`${isMethod ? receiver : ''} ${tail}`.match(/\w+<?|>/g) ?? []);
    const result = params.pop() ?? DYN;
    const name = isMethod ? head.slice(receiver.length + 1) : head;
    return { name, isMethod, params, result, price, run: run as Overload['run'] };
  };
}

export const declare = declaring({});

export function accepts({ params }: Overload, args: readonly Value[]): boolean {
  return params.length === args.length && args.every((arg, index) => isOfType(arg, params[index] ?? DYN));
}

/** A list is judged by its first item, so whatever reads the others must check them. */
function isOfType(value: Value, type: Type): boolean {
  if (type === DYN || type.isVariable) return true;
  if (!typeOf(value).isA(type)) return false;
  return !Array.isArray(value) || value[0] === undefined || isOfType(value[0], type.first);
}
