import { describe, expect, test } from 'vitest';
import { compile, optional, toCel } from './compile.ts';
import type { CelType } from './engine/values.ts';
import { Budget } from './limits/budget.ts';

const object = {
  metadata: { namespace: 'shop', labels: { app: 'web', constructor: 'x' } },
  'max-size': 3,
  containers: [{ args: ['a'], name: 'one' }],
  initContainers: [{ image: 'b', name: 'two' }],
  numbers: Array.from({ length: 2000 }, (_, index) => index),
};
const run = (expression: string, budget?: Budget) =>
  compile(expression, { object: 'dyn', old: 'dyn' }).evaluate({ object: toCel(object), old: null }, budget);

test.each([
  "object.metadata.namespace == 'shop' && object.metadata.__namespace__ == 'shop'",
  'object.max__dash__size + 1 == 4',
  "object.metadata.labels.constructor == 'x' && !('toString' in object.metadata.labels)",
  'has(object.containers[0].args) && !has(object.containers[0].image)',
  "object.?spec.?replicas.orValue(1) == 1 && object.metadata.labels[?'app'].hasValue()",
  "(object.containers + object.initContainers).map(c, c.name) == ['one', 'two']",
  'old == null && object != null',
  "format.dns1123Label().validate('a') != null && !(optional.none() == null) && null != object.?spec",
  "quantity('1') != null && url('https://a') != null && ip('::1') != null && duration('1s') != null",
  "[3, 1].sortBy(n, n) == [1, 3] && {'a': 'b'}.transformMapEntry(k, v, {v: k}) == {'b': 'a'}",
  '[1, 2].transformList(index, n, n > 1, index + n) == [3]',
  "cidr('10.1.2.3/12').masked() == cidr('10.0.0.0/12') && string(cidr('fd00::1:1/112').masked()) == 'fd00::1:0/112'",
  "ip.isCanonical('fd00::1') && !ip.isCanonical('FD00::1') && ['::1'].all(ip, isIP(ip))",
  "url('https://a:443').getPort() == '443' && url('https://a').getEscapedPath() == '' && url('/a').getScheme() == ''",
  'optional.of(1).optMap(n, n + 1).value() == 2 && !object.?spec.optFlatMap(spec, spec.?size).hasValue()',
  "[optional.ofNonZeroValue(''), optional.ofNonZeroValue('a')].unwrapOpt() == ['a'] && sign(quantity('-1')) == -1",
  "object.metadata.labels.all(key, value, value != '') && [5, 6].exists(index, item, index == 1 && item == 6)",
  "'abc-123'.matches('^[a-z]+-\\\\d+$') && 'a1b22'.findAll('[0-9]+') == ['1', '22'] && 'a1'.find('x') == ''",
  "'a-b-c'.replace('-', '+') == 'a+b+c' && 'a-b-c'.replace('-', '+', 1) == 'a+b-c' && 'abc'.charAt(1) == 'b'",
  "['a', 'b'].join(', ') == 'a, b' && '%s has %d'.format(['web', 2]) == 'web has 2'",
  '[1, 2, 3].isSorted() && [1, 2].sum() == 3 && [2, 1].min() == 1 && [1, 2, 1].lastIndexOf(1) == 2',
  "sets.contains(['a', 'b'], ['b']) && !sets.intersects([1], [2]) && [1, 1, 2].distinct() == [1, 2]",
  "quantity('1Gi').isGreaterThan(quantity('1G')) && quantity('500m').add(quantity('1500m')).asInteger() == 2",
  "url('https://example.com:8443/a?b=c').getHostname() == 'example.com' && !isURL('example.com')",
  "cidr('fd00::/8').containsIP('fdff::1') && !cidr('fd00::/8').containsIP('fe00::') && !cidr('::/0').containsIP('1.2.3.4')",
  "cidr('10.0.0.0/8').containsIP('10.1.2.3') && ip('::1').isLoopback() && !isIP('010.0.0.1')",
  "!format.dns1123Label().validate('web').hasValue() && format.named('uuid').value().validate('web').hasValue()",
  "semver('1.2.3-rc.2').isLessThan(semver('1.2.3-rc.10')) && semver('v1.10', true).minor() == 10 && !isSemver('1.2')",
  "timestamp('2024-01-01T00:00:00Z') + duration('1h') > timestamp('2024-01-01T00:30:00Z')",
])('%s', (expression) => {
  expect(run(expression)).toBe(true);
});

describe('cost', () => {
  const doubled = `[1]${'.map(a, dyn([a, a]))'.repeat(40)}`;
  const long = `'aaaaaaaaaa'${".replace('a', 'aaaaaaaaaa')".repeat(4)}`;

  test.each([
    ['nested loops', 'object.numbers.all(a, object.numbers.all(b, object.numbers.all(c, a + b + c >= 0)))'],
    ['an overrun that `||` would absorb', 'object.numbers.all(a, object.numbers.all(b, b >= 0)) || true'],
    ['a search inside a loop', 'object.numbers.all(a, a in object.numbers)'],
    ['a string that multiplies', `'aaaaaaaaaa'${".replace('a', 'aaaaaaaaaa')".repeat(9)}.size() > 0`],
    ['a huge range', 'lists.range(1000000000).size() > 0'],
    ['a list that holds itself over and over, as a key', `${doubled}.all(a, {dyn(a): 1}.size() > 0)`],
    ['the same as an index', `${doubled}.all(a, object[dyn(a)] == 1)`],
    ['the same in a format', `'%s'.format(${doubled}) != ''`],
    ['a join of one string many times', `cel.bind(s, ${long}, lists.range(1000).map(a, s).join() != '')`],
    ['a flattened list of lists', 'object.numbers.map(a, object.numbers).flatten().size() > 0'],
    ['a long search in a long text', `cel.bind(s, ${long}, s.lastIndexOf(s.substring(50000) + 'b') < 0)`],
    ['time zones in a loop', "lists.range(100000).all(a, timestamp(a).getHours('UTC') >= 0)"],
  ])('stops %s', (_, expression) => {
    expect(() => run(expression)).toThrow('cost limit exceeded');
  });

  test.each([
    ['a test for null in a loop', 'object.numbers.all(a, object != null && object.numbers.size() > 0)'],
    [
      'a long list of constants in a loop',
      `object.numbers.all(a, !(a in [${object.numbers.slice(1, 900).map((n) => -n)}]))`,
    ],
    ['many matches in a long text', `${long}.findAll('a{10}').size() == 10000`],
    [
      'the start and size of a long text',
      `cel.bind(s, ${long}, lists.range(200).all(a, s.startsWith('a') && size(s) > 0))`,
    ],
    ['many errors that do not count', 'lists.range(10000).all(a, object.absent == 1 || true)'],
  ])('allows %s, as Kubernetes does', (_, expression) => {
    expect(run(expression)).toBe(true);
  });

  test.each([
    ['nested too deeply', `[1]${'.map(a, {a: a})'.repeat(40)} != []`],
    ['Invalid duration', `duration(${long}.replace('a', '1')) > duration('1s')`],
    ['at most 250000 parts', `'a'.matches('${'a{1000}'.repeat(200)}')`],
    ['lists have no order', `${doubled}.all(a, [a, a].sortBy(b, b).size() > 0)`],
  ])('refuses with "%s"', (message, expression) => {
    expect(() => run(expression)).toThrow(message);
  });

  test('a pattern that would backtrack just fails to match', () => {
    expect(run(`'${'a'.repeat(5000)}!'.matches('^(a+)+$')`)).toBe(false);
  });

  test('expressions share a budget', () => {
    const budget = new Budget(10_000);
    expect(run('object.numbers.all(a, a >= 0)', budget)).toBe(true);
    expect(() => run('object.numbers.all(a, a >= 0)', budget)).toThrow('cost limit exceeded');
    expect(budget.exhausted).toBe(true);
  });
});

describe('types', () => {
  const type: CelType = {
    fields: { low: 'int', ratio: 'double', ttl: 'duration', ports: { list: { fields: { name: 'string' } } } },
  };
  const variables = { self: type, oldSelf: type };
  const value = { low: 1, ratio: 2, ttl: '90s', ports: [{ name: 'http' }] };

  test.each([
    ['self.absent > 0', "undefined field 'absent'"],
    ['self.ports.all(port, has(port.number))', "undefined field 'number'"],
    ["self.low == 'one'", 'no such overload'],
    ['self.low', 'must evaluate to bool'],
    ['other.low > 0', 'Unknown variable: other'],
    ['self.low >', 'compilation failed: Syntax error'],
  ])('%s does not compile', (expression, message) => {
    expect(() => compile(expression, variables, 'bool')).toThrow(message);
  });

  test.each([
    'self.?ports == self.?ports && self.?low != optional.of(2) && self.ports[?5].?name == optional.none()',
    'self.ports.all(a, self.ports.exists_one(b, a.name == b.name))',
    "self.ports.filter(port, port.name == 'http').size() <= 1 && self.ports.map(port, port.name) == ['http']",
    "self.ports.exists(port, has(port.name) && port.name in ['http', 'https']) ? self.ports[0] in self.ports : false",
    "self.?low.orValue(0) >= 1 && self.ports[?0].?name.orValue('') == 'http' && self.?low == optional.of(1)",
    '(has(self.low) ? 1 : 0) + (has(self.ttl) ? 1 : 0) == 2 && [has(self.low), false].exists_one(set, set)',
    'self.ports[0].name.matches(r"""^(?:[-a-z]|[%][0-9a-f]{2})+$""") && type(self.low) == int',
    'self.ratio > 1 && self.low < 1.5 && self.ports != [] && self.ttl != null',
    "self.ports.map(port, port.name).sort().join(',') == 'http' && self.ports.map(port, 2).sum() == 2",
  ])('%s holds', (expression) => {
    expect(compile(expression, variables, 'bool').evaluate({ self: toCel(value, type) })).toBe(true);
  });

  test('values take the type that is declared for them', () => {
    const program = compile("self.ratio * 1.5 == 3.0 && self.ttl > duration('1m')", variables, 'bool');
    expect(program.evaluate({ self: toCel(value, type) })).toBe(true);
    expect(program.uses('oldSelf')).toBe(false);
  });

  test('objects are equal whatever the order of their fields', () => {
    const reversed = Object.fromEntries(Object.entries(value).reverse());
    const program = compile('self == oldSelf && self.ports == oldSelf.ports', variables, 'bool');
    expect(program.evaluate({ self: toCel(value, type), oldSelf: toCel(reversed, type) })).toBe(true);
    expect(program.evaluate({ self: toCel(value, type), oldSelf: toCel({ ...value, low: 2 }, type) })).toBe(false);
  });

  test('a variable may be optional', () => {
    const program = compile('!oldSelf.hasValue() || oldSelf.value().low > 1', { oldSelf: { optional: type } }, 'bool');
    expect(program.evaluate({ oldSelf: optional(undefined) })).toBe(true);
    expect(program.evaluate({ oldSelf: optional(toCel(value, type)) })).toBe(false);
  });
});
