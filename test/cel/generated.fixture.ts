// Makes expressions at random from the signatures of the library's functions. Most are well typed.
import { FOR_NEW_EXPRESSIONS } from '../../packages/cel/src/compiler/library.ts';
import { Random } from '../faults/random.ts';

const text = (maxLength: number, format?: string) => ({ type: 'string', maxLength, format });
const listOf = (items: object, more?: object) => ({ type: 'array', maxItems: 7, items, ...more });
const port = {
  type: 'object',
  required: ['name'],
  properties: { name: text(11), tags: listOf(text(23)), n: { type: 'integer' } },
};

/** Of `self`. */
export const schema = {
  type: 'object',
  properties: {
    ...{ s: text(40), 'a-b': text(90), absent: text(13), mode: { type: 'string', enum: ['on', 'somewhat'] } },
    ...{ i: { type: 'integer' }, d: { type: 'number' }, b: { type: 'boolean' } },
    ...{ ttl: text(20, 'duration'), at: text(40, 'date-time'), raw: text(16, 'byte') },
    either: { 'x-kubernetes-int-or-string': true, maxLength: 9 },
    words: listOf(text(17)),
    set: listOf({ type: 'integer' }, { 'x-kubernetes-list-type': 'set' }),
    ports: listOf(port, { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] }),
    labels: { type: 'object', maxProperties: 5, additionalProperties: text(31) },
  },
};

export const value = {
  ...{ s: 'Ünï 😀 a,b', 'a-b': '10.1.2.3/12', mode: 'on', i: -7, d: 2, b: true, either: '50%' },
  ...{ ttl: '3 days', at: '2024-02-29T23:59:59.123456789+05:30', raw: 'aGk=' },
  ...{
    words: ['b', 'a', ''],
    set: [3, 1],
    ports: [{ name: 'http', tags: ['x'], n: 80 }, { name: 'dns' }],
    labels: { app: 'web' },
  },
};

const quoted = (...texts: string[]) => texts.map((each) => JSON.stringify(each));

/** A map has one entry at most, since upstream visits them in no fixed order. */
const LEAVES: Record<string, string[]> = {
  int: [
    '0',
    '1',
    '2',
    '-1',
    '5',
    '9223372036854775807',
    '-9223372036854775808',
    'self.i',
    'self.ports[0].n',
    'self.ports[1].n',
  ],
  uint: ['0u', '1u', '7u', '18446744073709551615u'],
  double: ['0.0', '-0.0', '2.5', '-1.5', '1e21', '1234567.125', '1e-7', '9.223372036854775807e18', 'self.d'],
  bool: ['true', 'false', 'self.b', 'has(self.absent)', 'has(self.labels.app)'],
  string: [
    ...[
      'self.s',
      'self.a__dash__b',
      'self.absent',
      'self.mode',
      'self.words[0]',
      'self.labels.app',
      'self.ports[0].name',
    ],
    ...quoted(
      '',
      'a',
      ',',
      ' É\u00a0',
      '😀',
      '12',
      '-0',
      '+1.5e3',
      'true',
      '1h30m',
      '.5s',
      '[a-z]+',
      '^.',
      'x*',
      '(',
      '%s and %d',
      '%.1f',
    ),
    ...quoted(
      '1.5Gi',
      '1000m',
      '1e3',
      '2Ki',
      '1.2.3',
      'v01.2',
      '1.2.3-rc.1+b',
      '10.0.0.1',
      '1.2.3.04',
      'fe80::1',
      '10.0.0.0/8',
      '::/0',
    ),
    ...quoted(
      'https://u@a.b:443/x y?k=1&k=%20#f',
      '/a%2fb',
      '//h/p',
      'mailto:a',
      'http://[::1]:80',
      'a-',
      'a.b/c',
      'uuid',
    ),
    ...quoted('2023-12-31T23:00:00-02:00', '2023-02-29', 'Asia/Kolkata', '-03:30'),
  ],
  bytes: ["b''", "b'ab'", "b'\\xff'", 'self.raw'],
  duration: ["duration('0')", "duration('-90m')", "duration('1.000000001s')", "duration('2562047h')", 'self.ttl'],
  timestamp: ["timestamp('0001-01-01T00:00:00Z')", "timestamp('1969-12-31T23:59:59.5Z')", 'self.at'],
  dyn: ['self.either', 'dyn(null)'],
  'list(string)': [
    'self.words',
    'self.ports[0].tags',
    'self.ports.map(p, p.name)',
    'self.ports.filter(p, p.tags.all(t, t != p.name)).map(p, p.name)',
  ],
  'list(int)': ['self.set', 'self.ports.map(p, has(p.n), p.n)'],
  'map(string, string)': ['self.labels'],
  'optional_type(string)': ['self.?s', 'self.?absent', 'self.ports[?1].name', "self.labels[?'x']"],
};

const SCALARS = ['int', 'uint', 'double', 'bool', 'string', 'string', 'bytes', 'duration', 'timestamp'];
const OVERLOADS = [...FOR_NEW_EXPRESSIONS.values()]
  .flat()
  .map(({ name, isMethod, params, result }) => ({ name, isMethod, params: params.map(String), result: String(result) }))
  .filter(({ params }) => !params.join().includes('authorization'));

export function generateExpressions(
  seed: number,
  count: number,
  types = [...SCALARS, 'bool', 'list(string)', 'list(int)'],
): string[] {
  const random = new Random(seed);
  const pick = <T>(items: readonly T[]): T => random.pick(items);
  const chance = (odds: number) => random.between(0, 99) < odds * 100;

  function generate(type: string, depth: number, locals: Record<string, string>): string {
    const of = (other: string, more = {}) => generate(other, depth - 1, { ...locals, ...more });
    if (depth > 0 && chance(0.08))
      return `dyn(${of(chance(0.5) ? type : pick(SCALARS.filter((each) => each !== 'bytes')))})`;
    const leaves = [
      ...(LEAVES[type] ?? []),
      ...Object.keys(locals).flatMap((name) => (locals[name] === type ? Array(9).fill(name) : [])),
    ];
    if (leaves.length > 0 && (depth <= 0 || chance(0.15))) return pick(leaves);
    const [, container, first, second] = /^(map)\((\w+), (.*)\)$/.exec(type) ?? /^(\w+)\((.*)\)$/.exec(type) ?? [];
    const [item, x] = [pick(['string', 'string', 'int']), `x${depth}`];
    if (container && (depth <= 0 || chance(0.4) || container === 'map' || !SCALARS.includes(first))) {
      // Bytes as a key make upstream panic.
      if (container === 'map') return `{${of(first === 'bytes' ? 'string' : first)}: ${of(second)}}`;
      if (container !== 'list') return `optional.of(${of(first)})`;
      return chance(0.6)
        ? `[${of(first)}, ${of(first)}]`
        : `${of(`list(${item})`)}.map(${x}, ${of(first, { [x]: item })})`;
    }
    if (type === 'bool' && chance(0.35)) {
      return pick([
        () => `(${of('bool')} ${pick(['&&', '||'])} ${of('bool')})`,
        () => `${of(`list(${item})`)}.${pick(['all', 'exists', 'exists_one'])}(${x}, ${of('bool', { [x]: item })})`,
        () => `${of('map(string, string)')}.all(k, ${x}, ${of('bool', { k: 'string', [x]: 'string' })})`,
      ])();
    }
    return callYielding(type, of, depth);
  }

  function callYielding(type: string, of: (type: string) => string, depth: number): string {
    const scalarIn = (...types: string[]) => pick(types.map((each) => (SCALARS.includes(each) ? each : 'string')));
    const meanings: Record<string, string> = {
      A: scalarIn(item(type), SCALARS.includes(type) ? pick(SCALARS) : item(type)),
      B: scalarIn(item(type)),
    };
    const spell = (each: string) => each.replace(/\b[AB]\b/g, (name) => meanings[name]);
    const fitting = OVERLOADS.filter(
      ({ result, params }) => spell(result) === type && (depth > 0 || params.every((param) => isSimple(spell(param)))),
    );
    const name = pick([...new Set(fitting.map((each) => each.name))]);
    const { isMethod, params } = pick(fitting.filter((each) => each.name === name));
    const [a, b, c, ...rest] = params.map((param) => of(spell(param).replace('dyn)', `${pick(SCALARS)})`)));
    if (name === '_?_:_') return `(${a} ? ${b} : ${c})`;
    if (name.startsWith('_[')) return `${a}${name.slice(1, -2)}${b}]`;
    if (name.endsWith('_') || name === '@in')
      return b ? `(${a} ${name.replace(/[_@]/g, '')} ${b})` : `(${name[0]}(${a}))`;
    const args = [a, b, c, ...rest].filter(Boolean);
    return isMethod ? `(${args.shift()}).${name}(${args.join(', ')})` : `${name}(${args.join(', ')})`;
  }

  return Array.from({ length: count }, () => generate(pick(types), pick([1, 2, 2, 3]), {}));
}

const isSimple = (type: string) => !/kubernetes|net\./.test(type);
const item = (type: string) => /\((.*)\)/.exec(type)?.[1] ?? type;
