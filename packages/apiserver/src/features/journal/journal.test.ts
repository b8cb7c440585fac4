import { atOnce } from '@coracle/schema';
import { describe, expect, test } from 'vitest';
import type { Change } from '../../core/storage/format/store.ts';
import { followChain } from './chain.ts';
import { History } from './history.ts';
import { historyOf } from './object-history.ts';
import type { Reader } from './reader.ts';
import { summarize } from './summary.ts';

const manager = 'system:kube-controller-manager';

/** Records writes as the store would report them. Each returns its version, to be named as a cause. */
function stage() {
  const history = new History();
  const entries = new Map<string, Change['entry']>();
  let version = 0;

  function write(target: string, writer: string, { metadata = {}, ...rest }: Record<string, object> = {}, cause = 0) {
    const [collection = '', name = ''] = target.split('/');
    const bytes = Buffer.from(JSON.stringify({ metadata: { name, uid: name, ...metadata }, ...rest }));
    const entry = { namespace: 'default', name, resourceVersion: ++version, bytes } as Change['entry'];
    const previous = entries.get(target);
    entries.set(target, entry);
    const origin = { time: version, writer, cause: cause ? `uid@${cause}` : '' };
    history.record({ type: previous ? 'MODIFIED' : 'ADDED', collection, entry, previous, origin });
    return version;
  }

  function trace(target: string, version?: number) {
    const [collection = '', name = ''] = target.split('/');
    return atOnce(followChain(history.all(), { collection, namespace: 'default', name }, version)).links.map(
      ({ change, parent, isInferred }) =>
        `${parent?.change.version ?? ''}${isInferred ? '~' : '>'}${change.version} ${change.name} ${summarize(change)}`,
    );
  }

  function past(target: string, reader: Partial<Reader> = {}) {
    const [collection = '', name = ''] = target.split('/');
    const allowed = { username: 'admin', mayRead: () => true, mayWatch: () => true, mayInspect: () => true };
    return atOnce(historyOf(history.all(), { collection, namespace: 'default', name }, { ...allowed, ...reader }));
  }

  return { history, write, trace, past };
}

describe('a trace', () => {
  test('starts at the latest request, and not at a reaction to it', () => {
    const { write, trace } = stage();
    write('shops/a', 'alice', { spec: { size: 1 } });
    const asked = write('shops/a', 'alice', { spec: { size: 2 } });
    const made = write('shelves/b', 'operator', {}, asked);
    write('shops/other', 'bob');
    write('shops/a', 'operator', { spec: { size: 2, shelf: 'b' } }, made);
    const story = ['>2 a changed spec.size', '2>3 b created', '3>5 a changed spec.shelf'];
    expect(trace('shops/a')).toEqual(story);
    expect(trace('shelves/b')).toEqual(story);
  });

  test("infers the links of a writer that names no cause, but leaves out somebody else's later request", () => {
    const { write, trace } = stage();
    const metadata = { ownerReferences: [{ uid: 'a', controller: true }] };
    write('shops/a', 'alice');
    write('shelves/b', manager, { metadata });
    write('shelves/b', manager, { metadata, status: {} });
    const other = write('shelves/b', 'bob', { metadata, status: {}, spec: {} });
    write('shelves/b', manager, { metadata, status: { seen: true }, spec: {} }, other);
    expect(trace('shops/a')).toEqual(['>1 a created', '1~2 b created', '2~3 b changed status']);
  });

  test("can start at any of the object's own changes, and at no other object's", () => {
    const { write, trace } = stage();
    const first = write('shops/a', 'alice', { spec: { size: 1 } });
    const made = write('shelves/b', 'operator', {}, first);
    write('shops/a', manager, { metadata: { generation: 2 }, spec: { size: 2 } }, 99);
    expect(trace('shops/a')).toEqual(['>3 a changed spec.size']);
    expect(trace('shops/a', first)).toEqual(['>1 a created', '1>2 b created']);
    expect(trace('shops/a', made)).toEqual([]);
  });

  test('ignores a cause that is not in the past', () => {
    const { write, trace } = stage();
    write('shops/a', 'alice', {}, 2);
    write('shops/b', 'alice', {}, 2);
    expect([trace('shops/a'), trace('shops/b')]).toEqual([['>1 a created'], ['>2 b created']]);
  });
});

describe("an object's history", () => {
  const fieldsOf = (before: object, after: object) => {
    const { write, past } = stage();
    write('shops/a', 'alice', { spec: before });
    write('shops/a', 'alice', { spec: after });
    return past('shops/a').changes[1]?.fields.map(({ path, from, to }) => `${path} ${from} ${to}`);
  };

  test('names the items of a list by their names, where they have some', () => {
    const [a, b] = [
      { name: 'a', size: 1 },
      { name: 'b', size: 1 },
    ];
    expect(fieldsOf({ list: [a, b] }, { list: [{ ...b, size: 2 }] })).toEqual([
      'spec.list[a].name "a" undefined',
      'spec.list[a].size 1 undefined',
      'spec.list[b].size 1 2',
    ]);
    expect(fieldsOf({ list: [a, b] }, { list: [b, a] })?.[0]).toMatch(/^spec\.list \[/);
    expect(fieldsOf({ list: [a, a] }, { list: [a, b] })).toEqual(['spec.list[1].name "a" "b"']);
    expect(fieldsOf({ args: ['x'] }, { args: ['y'] })).toEqual(['spec.args ["x"] ["y"]']);
    expect(fieldsOf({}, { constructor: {}, none: null })).toEqual([
      'spec.constructor undefined {}',
      'spec.none undefined null',
    ]);
  });

  test('shows two long values from where they part', () => {
    const [field] = fieldsOf({ file: `${'x'.repeat(500)}old` }, { file: `${'x'.repeat(500)}new` }) ?? [];
    expect(field).toMatch(/^spec\.file …x{40}old" …x{40}new"$/);
  });

  test('keeps requests that a chatty status would push out', () => {
    const { write, past } = stage();
    write('shops/a', 'alice');
    for (let count = 0; count < 300; count++) write('shops/a', 'operator', { status: { count } });
    const { changes, isTruncated } = past('shops/a');
    expect([changes.length, changes[0]?.summary, changes.at(-1)?.id, isTruncated]).toEqual([
      201,
      'created',
      '301',
      true,
    ]);
  });

  test('shows no value, writer or cause that the reader may not see', () => {
    const { write, past } = stage();
    write('shops/a', 'alice', { spec: { size: 'small' } });
    write('shops/a', 'alice', { spec: { size: 'large' } }, write('plans/hidden', 'bob'));
    expect(past('shops/a').changes[1]).toMatchObject({ writer: 'alice', cause: { name: 'hidden' } });
    const no = () => false;
    const text = JSON.stringify(past('shops/a', { mayRead: no, mayWatch: no, mayInspect: no }));
    expect(text).toContain('spec.size');
    expect(text).not.toMatch(/small|large|alice|hidden/);
  });

  const fightsOver = (turns: string) => {
    const { write, past } = stage();
    write('shops/a', 'founder', { spec: { size: 1 } });
    for (const [writer = '', size] of turns.split(' ').map((turn) => turn.split('=')))
      write('shops/a', writer, { spec: { size: Number(size) } });
    return past('shops/a').fights.map(({ path, writers, undone }) => [path, ...writers.map((w) => w.writer), undone]);
  };

  test.for([
    ['a=2 b=1 a=2 b=1', [['spec.size', 'a', 'b', 3]]],
    ['a=2 a=4 b=1 a=3 b=1', [['spec.size', 'a', 'b', 2]]],
    ['a=2 b=1 a=2', []],
    ['a=2 b=3 a=4 b=5', []],
    ['a=2 a=1 a=2 a=1', []],
    ['a=2 b=1 a=2 b=1 c=7', []],
    [`${manager}=2 system:node:n=1 ${manager}=2 system:node:n=1`, []],
  ] as const)('finds in %s the fights %j', ([turns, fights]) => expect(fightsOver(turns)).toEqual(fights));

  test('names the keys of a Secret that changed, and a fight over one, but keeps no value', () => {
    const { history, write, past } = stage();
    for (const [writer, password] of ['a:hunter0', 'b:hunter1', 'a:hunter0', 'b:hunter1', 'a:hunter0'].map((each) =>
      each.split(':'),
    )) {
      write('secrets/key', writer ?? '', { metadata: { annotations: { copy: password } }, data: { password } });
    }
    const { changes, fights } = past('secrets/key');
    expect(changes[1]?.fields).toContainEqual({ path: 'data.password', action: 'changed' });
    expect(fights.map(({ path }) => path)).toContain('data.password');
    expect(JSON.stringify([history.all(), changes, fights])).not.toContain('hunter');
  });
});

test('the history is bounded in number and in bytes, and holds nothing of a Secret', () => {
  const { history, write } = stage();
  for (let index = 0; index < 10_000; index++) write(`shops/s${index}`, 'alice');
  expect([history.all().length, history.all()[0]?.version, history.recent(9999)?.name]).toEqual([8192, 1809, 's9998']);
  for (let index = 0; index < 200; index++) write(`shops/large${index}`, 'alice', { spec: ['x'.repeat(100_000)] });
  expect(history.all()).toHaveLength(167);
  write('secrets/key', 'alice', { data: { password: 'x' } });
  expect(history.all().at(-1)).toMatchObject({ name: 'key', after: undefined });
});
