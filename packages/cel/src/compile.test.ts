// What a running Kubernetes can be asked is compared with it in test/cel. These are the rest.
import { describe, expect, test } from 'vitest';
import { analyze, CompileError, compile, fromJson, fromSchema, sizeLimitsOf, typeOfSchema, types } from './engine.ts';
import { Budget } from './limits/budget.ts';
import { supervised } from './limits/effort.ts';

const object = {
  on: true,
  text: 'a'.repeat(100_000),
  words: ['b', 'a'],
  numbers: Array.from({ length: 2000 }, (_, index) => index),
};
const variables = { object: types.DYN };
const run = (expression: string, budget = new Budget()) =>
  compile(expression, variables).evaluate(() => fromJson(object), budget);

describe('a stored expression', () => {
  test.each([
    '[3, 1, 2].sort() == [1, 2, 3] && [[1], [2, 3]].flatten() == [1, 2, 3] && [1, [2, [3]]].flatten(2) == [1, 2, 3]',
    "object.words.sortBy(word, word) == ['a', 'b'] && object.words.reverse() == ['a', 'b']",
    '[1, 1, 2].distinct() == [1, 2] && lists.range(4).slice(1, 3) == [1, 2]',
  ])('may use %s, which a new one may not', (expression) => {
    expect(run(expression)).toBe(true);
    expect(analyze(expression.replace(/ && \[1, \[2.*/, ''), variables, true).type).toBe(types.BOOL);
    expect(() => analyze(expression, variables, false)).toThrow('undeclared reference');
  });

  test.each(["1 in [1, 'a']", "object.on || 1 + 'a' == 2", "object.on || duration('1d') > duration('1s')"])(
    'runs even if it would now be refused: %s',
    (expression) => {
      expect(run(expression)).toBe(true);
      expect(() => analyze(expression, variables, true)).toThrow('compilation failed');
    },
  );

  test('fails where a fault is reached', () => {
    expect(() => run("1 + 'a'")).toThrow('no such overload');
    expect(() => run('absent(1)')).toThrow('no such overload: absent(int)');
  });
});

describe('cost', () => {
  test.each([
    ['object.on', 2],
    ['has(object.on)', 1],
    ["object.words[0] in ['a', 'b']", 3],
    ["object.words.exists(word, word == 'b')", 12],
    ['object.words.map(word, word)', 29],
    ["object.text.contains('b')", 10_002],
  ])('of %s is %i', (expression, cost) => {
    const budget = new Budget(1e6);
    run(expression, budget);
    expect(1e6 - budget.remaining).toBe(cost);
  });

  const doubled = (part: string) => `[dyn([1])]${`.map(a, dyn(${part}))`.repeat(40)}`;

  test.each([
    ['nested loops', 'object.numbers.all(a, object.numbers.all(b, object.numbers.all(c, a + b + c >= 0)))'],
    ['an overrun that `||` would absorb', 'object.numbers.all(a, object.numbers.all(b, b >= 0)) || true'],
    ['a string that multiplies', "object.text.replace('a', object.text) != ''"],
    ['a list that doubles', `${doubled('a + a')} != []`],
    ['a huge range', 'lists.range(1000000000).size() > 0'],
    ['a join of one string many times', "object.numbers.map(a, object.text).join() != ''"],
    ['one string many times in a format', "'%s'.format([object.numbers.map(a, object.text)]) != ''"],
    ['a text that grows when quoted', `'%s'.format([[object.text.replace('a', '${'\u200b'.repeat(20)}')]]) != ''`],
    ['a huge precision', "'%.999999999f'.format([1.0]) != ''"],
  ])('stops %s', (_, expression) => {
    expect(() => run(expression)).toThrow(/cost limit exceeded|out of cost budget/);
  });

  test.each([
    `${doubled('[a, a]')} == ${doubled('[a, a]')}`,
    `${doubled('[a, a]')}.indexOf(1) < 0`,
    `'%s'.format(${doubled('[a, a]')}) != ''`,
    `${doubled('[a, a]')}.flatten(99) != []`,
  ])('work that costs little but takes long can be given up (%#)', (expression) => {
    const program = compile(expression, {});
    let looks = 0;
    const tired = () => (looks++ > 1000 ? new Error('given up') : undefined);
    expect(() => supervised(tired, () => program.evaluate(() => undefined, new Budget()))).toThrow('given up');
  });

  test('a pattern that would backtrack just fails to match', () => {
    expect(run(`'${'a'.repeat(5000)}!'.matches('^(a+)+$')`)).toBe(false);
  });

  test('expressions share a budget', () => {
    const budget = new Budget(15_000);
    expect(run('object.numbers.all(a, a >= 0)', budget)).toBe(true);
    expect(() => run('object.numbers.all(a, a >= 0)', budget)).toThrow('out of cost budget');
  });

  test('an estimate grows with the limits of the schema', () => {
    const estimate = (limits: object) => {
      const schema = { type: 'array', items: { type: 'integer' }, ...limits };
      return analyze('self.all(n, n > 0)', { self: typeOfSchema(schema) }, false).estimate(sizeLimitsOf(schema));
    };
    expect([{ maxItems: 10 }, { maxItems: 100 }, {}].map(estimate)).toEqual([52, 502, 7_864_317]);
  });
});

test.each([
  ['nested too deeply', `[1]${'.map(a, {a: a})'.repeat(40)} != []`],
  ['nested too deeply', `[].all(a, [[{a:a}]${'.map(b,{b:b})'.repeat(6)}].size() > 0 && a == [[[[[[[[[[1]]]]]]]]]])`],
  ['invalid matches argument', `'a'.matches('a{0${'9'.repeat(400)}}{2}${'b{1000}'.repeat(600)}')`],
  ['recursion limit exceeded', `${'('.repeat(10_000)}1${')'.repeat(10_000)}`],
  ['max recursion depth exceeded', `object${'.a'.repeat(10_000)}`],
  ['max recursion depth exceeded', `1${' + 1'.repeat(10_000)}`],
  ['more than 200000 parts', `object.?a${'.optMap(a, a)'.repeat(40)}`],
  ['size exceeds limit', `'${'a'.repeat(100_000)}'`],
  ['invalid matches argument', `'a'.matches('${'a{1000}'.repeat(200)}')`],
  ['token recognition error', `'${'a'.repeat(99_000)}`],
])('a huge expression is refused with "%s"', (message, expression) => {
  expect(() => analyze(expression, variables, false)).toThrow(message);
  expect(() => analyze(expression, variables, false)).toThrow(CompileError);
});

test('a message stays short, whatever it quotes', () => {
  expect(() => run('object[object.text]')).toThrow(/^no such key: a{1,5000}\.\.\.$/);
  const faulty = `'${'a'.repeat(15_000)}'${' + b'.repeat(101)}`;
  expect(() => analyze(faulty, variables, false)).toThrow(/^.{1000,20000}$/s);
});

test('an item that cannot be converted fails only where it is read', () => {
  const self = fromSchema(['YQ==', 'ab+/', 'Yg=='], { type: 'array', items: { type: 'string', format: 'byte' } });
  const on = (expression: string) => compile(expression, { self: types.DYN }).evaluate(() => self, new Budget());
  expect(on("size(self) == 3 && self[0] == b'a' && self[2] == b'b'")).toBe(true);
  expect(() => on('self[1]')).toThrow('Invalid byte formatted string');
});

test('a long expression that is not deep is accepted', () => {
  const terms = Array.from({ length: 5000 }, (_, index) => `${index} == 4999`);
  expect(run(terms.join(' || '))).toBe(true);
  expect(run(`'${'a'.repeat(99_000)}'.size()`)).toBe(99_000n);
});
