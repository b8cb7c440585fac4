// The JSONPath of printer columns: fields, indexes, wildcards, one `..`, and filters that compare with a literal.
import { getOwn, isPlainObject } from '@coracle/api';

/** Finds every value that a path names. */
export type JsonPath = (value: unknown) => unknown[];

const keyStep = /\.((?:\\.|[^.[\\])+)|\['([^']*)'\]|\["([^"]*)"\]/y;
/** The first dot of `..`, which leaves the second to the key that follows. */
const descentStep = /\.(?=\.)/y;
const indexStep = /\.?\[(\*|-?\d+|-?\d*:-?\d*)\]/y;
const filterStep = /\[\?\(\s*@([^\s=!<>)]*)\s*(?:(==|!=|<=|>=|<|>)\s*('[^']*'|"[^"]*"|[\w.-]+)\s*)?\)\]/y;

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
  for (let offset = 0; offset < path.length; offset = keyStep.lastIndex) {
    const match = matchAt(keyStep, path, offset);
    if (!match) return undefined;
    keys.push(keyIn(match));
  }
  return keys;
}

/** Nothing, if the path uses syntax beyond the above. */
export function parseJsonPath(path: string): JsonPath | undefined {
  const steps: JsonPath[] = [];
  for (let offset = 0; offset < path.length; ) {
    if (matchAt(descentStep, path, offset)) {
      if (steps.includes(descendants)) return undefined;
      steps.push(descendants);
      offset++;
    }
    const [key, index, filter] = [keyStep, indexStep, filterStep].map((pattern) => matchAt(pattern, path, offset));
    const step = key ? selectKey(keyIn(key)) : index ? selectIndex(index[1] ?? '') : filter && selectMatching(filter);
    if (!step) return undefined;
    steps.push(step);
    offset += (key ?? index ?? filter)?.[0].length ?? 0;
  }
  return (root) => steps.reduce<unknown[]>((values, step) => values.flatMap((value) => step(value)), [root]);
}

function descendants(value: unknown): unknown[] {
  return typeof value === 'object' && value !== null ? [value, ...Object.values(value).flatMap(descendants)] : [];
}

function selectKey(key: string): JsonPath {
  return (value) => {
    if (key === '*') return typeof value === 'object' && value !== null ? Object.values(value) : [];
    const child = isPlainObject(value) ? getOwn(value, key) : undefined;
    return child === undefined ? [] : [child];
  };
}

function selectIndex(index: string): JsonPath {
  const [start, end] = index === '*' ? [] : index.split(':').map((bound) => (bound ? Number(bound) : undefined));
  const isRange = index === '*' || index.includes(':');
  return (value) => (Array.isArray(value) ? value.slice(start, end).slice(0, isRange ? undefined : 1) : []);
}

function selectMatching([, path = '', operator, literal = '']: RegExpExecArray): JsonPath | undefined {
  const select = parseJsonPath(path);
  const wanted = /^['"]/.test(literal) ? literal.slice(1, -1) : literal;
  const passes = (found: unknown) => {
    if (!operator) return true;
    const order = typeof found === 'number' ? found - Number(wanted) : String(found).localeCompare(wanted);
    if (operator === '!=') return order !== 0;
    return order === 0 ? operator.includes('=') : operator.includes(order < 0 ? '<' : '>');
  };
  return select && ((value) => (Array.isArray(value) ? value.filter((item) => select(item).some(passes)) : []));
}
