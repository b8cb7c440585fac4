// The JSONPath of printer columns: fields, indexes, wildcards, one `..`, and filters that compare with a literal.
import { getOwn, isPlainObject } from '@coracle/api';

/** Counts the steps of a search, which finds no more once they are spent. */
export interface Allowance {
  steps: number;
}

/** Finds the values that a path names, each only when it is asked for. */
export type JsonPath = (value: unknown, allowance: Allowance) => Iterable<unknown>;

const KEY_STEP = /\.((?:\\.|[^.[\\])+)|\['([^']*)'\]|\["([^"]*)"\]/y;
/** The first dot of `..`, which leaves the second to the key that follows. */
const DESCENT_STEP = /\.(?=\.)/y;
const INDEX_STEP = /\.?\[(\*|-?\d+|-?\d*:-?\d*)\]/y;
const FILTER_STEP = /\[\?\(\s*@([^\s=!<>)]*)\s*(?:(==|!=|<=|>=|<|>)\s*('[^']*'|"[^"]*"|[\w.-]+)\s*)?\)\]/y;

function matchAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

function keyIn([, dotted, single, double]: RegExpExecArray): string {
  return dotted?.replace(/\\(.)/g, '$1') ?? single ?? double ?? '';
}

/** The keys of a path that names only fields, such as `.spec.replicas`; otherwise nothing. */
export function simplePathKeys(path: string): string[] | undefined {
  const keys: string[] = [];
  for (let offset = 0; offset < path.length; offset = KEY_STEP.lastIndex) {
    const match = matchAt(KEY_STEP, path, offset);
    if (!match) return undefined;
    keys.push(keyIn(match));
  }
  return keys;
}

export function valueUnder(root: unknown, keys: readonly string[]): unknown {
  return keys.reduce((value, key) => (isPlainObject(value) ? getOwn(value, key) : undefined), root);
}

/** Nothing, if the path uses syntax beyond the above. */
export function parseJsonPath(path: string): JsonPath | undefined {
  const steps: JsonPath[] = [];
  for (let offset = 0; offset < path.length; ) {
    if (matchAt(DESCENT_STEP, path, offset)) {
      if (steps.includes(descendants)) return undefined;
      steps.push(descendants);
      offset++;
    }
    const [key, index, filter] = [KEY_STEP, INDEX_STEP, FILTER_STEP].map((pattern) => matchAt(pattern, path, offset));
    const step = key ? selectKey(keyIn(key)) : index ? selectIndex(index[1] ?? '') : filter && selectMatching(filter);
    if (!step) return undefined;
    steps.push(step);
    offset += (key ?? index ?? filter)?.[0].length ?? 0;
  }
  return function* follow(value, allowance, index = 0): Iterable<unknown> {
    const step = steps[index];
    if (!step) return yield value;
    for (const next of step(value, allowance)) {
      if (--allowance.steps < 0) return;
      yield* follow(next, allowance, index + 1);
    }
  };
}

/** A value and all the lists and objects within it. */
export function* descendants(value: unknown, allowance: Allowance): Iterable<object> {
  const waiting = [value];
  while (waiting.length > 0 && allowance.steps >= 0) {
    const next = waiting.pop();
    if (typeof next !== 'object' || next === null) continue;
    yield next;
    for (const child of childrenOf(next, allowance).toReversed()) waiting.push(child);
  }
}

function childrenOf(value: unknown, allowance: Allowance): readonly unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  const children = Array.isArray(value) ? value : Object.values(value);
  allowance.steps -= children.length;
  return allowance.steps < 0 ? [] : children;
}

function selectKey(key: string): JsonPath {
  if (key === '*') return childrenOf;
  return (value) => {
    const child = isPlainObject(value) ? getOwn(value, key) : undefined;
    return child === undefined ? [] : [child];
  };
}

function selectIndex(index: string): JsonPath {
  const [start, end] = index === '*' ? [] : index.split(':').map((bound) => (bound ? Number(bound) : undefined));
  const isRange = index === '*' || index.includes(':');
  return (value, allowance) => {
    if (!Array.isArray(value)) return [];
    if (isRange) return childrenOf(value, allowance).slice(start, end);
    const position = start ?? 0;
    return value.slice(position, position + 1 || undefined);
  };
}

function selectMatching([, path = '', operator, literal = '']: RegExpExecArray): JsonPath | undefined {
  const select = parseJsonPath(path);
  const wanted = /^['"]/.test(literal) ? literal.slice(1, -1) : literal;
  const passes = (found: unknown, allowance: Allowance) => {
    if (!operator) return true;
    if (typeof found === 'object' && found !== null) return operator === '!=';
    allowance.steps -= (String(found).length + wanted.length) / 10;
    const order = typeof found === 'number' ? found - Number(wanted) : String(found).localeCompare(wanted);
    if (operator === '!=') return order !== 0;
    return order === 0 ? operator.includes('=') : operator.includes(order < 0 ? '<' : '>');
  };
  if (!select) return undefined;
  return function* (value, allowance) {
    for (const item of Array.isArray(value) ? value : []) {
      if (--allowance.steps < 0) return;
      if ([...select(item, allowance)].some((found) => passes(found, allowance))) yield item;
    }
  };
}
