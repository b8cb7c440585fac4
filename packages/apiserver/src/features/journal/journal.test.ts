import { atOnce } from '@coracle/schema';
import { describe, expect, test } from 'vitest';
import type { Change } from '../../core/storage/format/store.ts';
import { followChain } from './chain.ts';
import { History } from './history.ts';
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

  function trace(target: string) {
    const [collection = '', name = ''] = target.split('/');
    return atOnce(followChain(history.all(), { collection, namespace: 'default', name })).links.map(
      ({ change, parent, isInferred }) =>
        `${parent?.change.version ?? ''}${isInferred ? '~' : '>'}${change.version} ${change.name} ${summarize(change)}`,
    );
  }

  return { history, write, trace };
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

  test('ignores a cause that is not in the past', () => {
    const { write, trace } = stage();
    write('shops/a', 'alice', {}, 2);
    write('shops/b', 'alice', {}, 2);
    expect([trace('shops/a'), trace('shops/b')]).toEqual([['>1 a created'], ['>2 b created']]);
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
