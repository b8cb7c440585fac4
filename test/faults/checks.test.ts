import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { checks, violationsIn } from './checks/index.ts';
import { levelsOff } from './churn/growth.ts';
import { emptyHistory, type History } from './history.ts';
import { acts, faultNames } from './inject/faults.ts';
import { planLane } from './inject/plan.ts';
import { bugs, withBug } from './planted/bugs.ts';
import { Random } from './random.ts';
import { gapsIn } from './report.ts';

const found = (parts: Partial<History>) => violationsIn({ ...emptyHistory(), ...parts }).join('\n');

/** Without a body, a delete. */
function commit(version: number, kind: string, path: string, body?: object, rest = {}) {
  const [namespace, name] = path.split('/');
  const object = body && {
    apiVersion: 'v1',
    kind,
    ...body,
    metadata: { namespace, name, uid: name, ...body.metadata },
  };
  const collection = `${kind.toLowerCase()}s`;
  return { revision: version, version, collection, path, object, writer: 'ada', seenAt: 0, ...rest };
}

const path = 'registers/a';
const register = (version: number, value?: string) =>
  commit(version, 'ConfigMap', path, value ? { data: { value } } : undefined);
const operation = (began, ended, request, outcome) => ({ path, request, outcome, began, ended });

test('a run in which nothing happened has shown nothing', () => {
  expect(gapsIn(emptyHistory())).toContain('coverage: there were no contested bindings');
});

describe('linearizable', () => {
  const commits = [register(1, 'x'), register(2, 'y')];
  const patch = (outcome, value = 'y') => operation(10, 20, { verb: 'patch', value }, outcome);
  const wrote = patch({ is: 'done', version: 2, value: 'y' });
  const read = (began, ended, version) =>
    operation(
      began,
      ended,
      { verb: 'read' },
      version ? { is: 'done', version, value: ' xy'[version] } : { is: 'absent' },
    );
  const deleted = operation(30, 40, { verb: 'delete', expected: 2 }, { is: 'done' });

  test.for([
    ['a read during a write sees either value', [wrote, read(11, 19, 2), read(12, 18, 1)]],
    ['an unanswered write lands long after', [patch({ is: 'unknown' }), read(30, 31, 1), read(40, 41, 2)]],
    ['an unanswered write never lands', [patch({ is: 'unknown' }, 'z')]],
  ])('it may be that %s', ([, operations]) => expect(found({ commits, operations })).toBe(''));

  test.for([
    ['a stale read', [wrote, read(21, 22, 1)], 'fits nowhere'],
    ['a stale 404', [wrote, read(21, 22, undefined)], 'fits nowhere'],
    ['a read that goes back', [wrote, read(11, 12, 2), read(13, 14, 1)], 'fits nowhere'],
    ['a read of what is not yet written', [wrote, read(1, 2, 2)], 'fits nowhere'],
    ['a lost write', [patch({ is: 'done', version: 3, value: 'z' }, 'z')], 'is lost'],
    ['a lost delete', [deleted], 'fits nowhere'],
    ['a refused write that was stored', [patch({ is: 'failed' })], 'stored all the same'],
    ['a blind update', [operation(1, 2, { verb: 'update', value: 'y', expected: 0 }, { is: 'unknown' })], 'overwrote'],
  ])('%s is caught', ([, operations, words]) => expect(found({ commits, operations })).toContain(words));

  test('a write that is applied twice is caught', () => {
    expect(found({ commits: [...commits, register(3, 'y')], operations: [wrote] })).toContain('applied twice');
  });

  test.for(['failed', 'absent', 'conflict'])('a delete that was answered "%s" and stored is caught', (is) => {
    const operations = [{ ...deleted, outcome: { is } }];
    expect(found({ commits: [...commits, register(3)], operations })).toContain('no delete of it was accepted');
  });

  test('only one of two deletes may succeed', () => {
    expect(found({ commits: [...commits, register(3)], operations: [deleted] })).toBe('');
    expect(found({ commits: [...commits, register(3)], operations: [deleted, deleted] })).toContain('fits nowhere');
  });
});

describe('watches', () => {
  const commits = [register(10, 'x'), register(20, 'y'), register(30)];
  const types = { 10: 'ADDED', 20: 'MODIFIED', 30: 'DELETED' };
  const watching = (from: number, ...versions: number[]) => {
    const events = versions.map((version) => ({ version, path, type: types[version] ?? 'BOOKMARK' }));
    return found({ commits, watches: [{ server: 's', from, events, expired: false }] });
  };

  test('a watch may start and end anywhere', () => {
    expect([watching(0, 10, 15, 20, 30, 35), watching(10, 20), watching(15)]).toEqual(['', '', '']);
  });
  test('a gap is caught', () => expect(watching(0, 10, 30)).toContain('at 20 was due'));
  test('a repeat is caught', () => expect(watching(10, 10)).toContain('at 20 was due'));
  test('an early bookmark is caught', () => expect(watching(0, 10, 25)).toContain('bookmark at 25 before'));
});

describe('unique', () => {
  const spec = { clusterIP: '10.0.0.9', ports: [{ nodePort: 30_000 }] };
  const [one, other] = [commit(1, 'Service', 'n/one', { spec }), commit(3, 'Service', 'n/other', { spec })];

  test('an address or a port may be given again only once it is free', () => {
    expect(found({ commits: [one, commit(2, 'Service', 'n/one'), other] })).toBe('');
    expect(found({ commits: [one, other, commit(4, 'Service', 'n/one')] })).toMatch(/cluster IP.*\n.*node port/);
  });

  test('an overrun quota is caught', () => {
    const commits = [
      commit(1, 'ResourceQuota', 'n/q', { spec: { hard: { secrets: '1' } } }),
      commit(2, 'Secret', 'n/a', {}),
    ];
    expect(found({ commits })).toBe('');
    expect(found({ commits: [...commits, commit(3, 'Secret', 'n/b', {})] })).toContain('2 Secrets under a quota of 1');
  });

  test('a second binding is caught', () => {
    const commits = [undefined, 'a', 'b'].map((nodeName, version) =>
      commit(version, 'Pod', 'n/p', { spec: { nodeName } }),
    );
    expect(found({ commits })).toBe('unique: pod n/p was bound to a, and then to b');
  });
});

describe('what runs', () => {
  const run = (podUid, node, firstSeen, lastSeen, address = node) => ({ podUid, node, address, firstSeen, lastSeen });
  const pod = (version, uid) => commit(version, 'Pod', 'n/db-0', { spec: {}, metadata: { uid } });
  const commits = [pod(1, 'old'), commit(2, 'Pod', 'n/db-0', undefined, { seenAt: 10 }), pod(3, 'new')];

  test('a pod may move, and its address be used again', () => {
    const ending = { ...emptyHistory().ending, quietSince: 20 };
    expect(found({ commits, ending, runs: [run('old', 'a', 1, 9), run('new', 'b', 11, 20, 'a')] })).toBe('');
  });
  test('a revived pod is caught', () => {
    const runs = [run('old', 'a', 12, 15), run('new', 'b', 11, 20)];
    expect(found({ commits, runs })).toMatch(/ran on a and b at once\n.*after it was deleted/);
  });
  test('a shared address is caught', () => {
    expect(found({ runs: [run('one', 'a', 1, 9), run('other', 'a', 8, 20)] })).toContain('both ran at a');
  });
});

describe('volumes', () => {
  const files = [{ node: 'n', name: 'a', writtenBy: 10 }];
  const reading = (at, held, node = 'n') =>
    found({ files, volumeReadings: [{ node, at, when: 'after x', files: held }] });

  test('a file need only be in later readings of its own volume', () => {
    expect([reading(5, {}), reading(20, {}, 'other'), reading(20, { a: 'a', unanswered: '' })]).toEqual(['', '', '']);
  });
  test('a lost file is caught', () => expect(reading(20, {})).toContain('is lost after x'));
  test('an emptied file is caught', () => expect(reading(20, { a: '' })).toContain('is changed after x'));
});

describe('the ending', () => {
  test('a missing pod, an orphan and a stray process are caught', () => {
    const spec = { replicas: 1, selector: { matchLabels: { app: 'web' } }, template: {} };
    const commits = [
      commit(1, 'Deployment', 'rollouts/web', { apiVersion: 'apps/v1', spec, status: {} }),
      commit(2, 'ConfigMap', 'n/left', { metadata: { ownerReferences: [{ uid: 'gone' }] } }),
    ];
    const ending = { ...emptyHistory().ending, runningPodUids: ['stray'] };
    expect(found({ commits, ending })).toMatch(/wants 1 pods and has 0.*\n.*n\/left is an orphan\n.*pod stray/);
  });

  test('only leases may be written late', () => {
    const late = (collection: string) => found({ commits: [commit(1, 'X', 'n/a', {}, { seenAt: 1, collection })] });
    expect(late('leases.coordination.k8s.io')).toBe('');
    expect(late('events')).toBe('quiet: ada still writes events n/a');
  });
});

test('a sawtooth levels off, and a steady climb does not', () => {
  const series = (at: (time: number) => number) => ({
    unit: 'MiB',
    samples: Array.from({ length: 200 }, (_, time) => at(time)),
  });
  expect(levelsOff(series((time) => Math.min(time, 80) + (time % 10) * 5))).toBe(true);
  expect(levelsOff(series((time) => 80 + time))).toBe(false);
});

test('a seed fixes the plan', () => {
  const plan = (seed: number) => planLane(acts[0][0], new Random(seed), { faults: faultNames, scale: 1 });
  expect(plan(1)).toEqual(plan(1));
  expect(plan(1)).not.toEqual(plan(2));
});

test('every check has a planted bug, and each of those still fits the source', () => {
  expect(new Set(Object.values(bugs).map(({ caughtBy }) => caughtBy))).toEqual(new Set(Object.keys(checks)));
  for (const bug of Object.values(bugs)) {
    const source = readFileSync(`packages/${bug.file}`, 'utf8');
    expect(withBug(source, bug)).toContain(bug.replace);
    expect(faultNames).toEqual(expect.arrayContaining(bug.faults));
  }
});
