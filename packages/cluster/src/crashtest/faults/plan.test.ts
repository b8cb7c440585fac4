import { expect, test } from 'vitest';
import { idOf, parseFault } from './fault.ts';
import { type Conduct, planFaults } from './plan.ts';

function conduct(writes: string[], watched: string[] = [], heardOf = watched): Conduct {
  return {
    writes: writes
      .map((write) => write.split(' '))
      .map(([verb, resource, object]) => ({ step: 1, verb, resource, object, isUpdate: verb === 'update' })),
    watched: new Set(watched),
    heardOf: new Set(heardOf),
  };
}

const idsFor = (first: Conduct, second = first) => planFaults(first, second).map(idOf);
const crashesFor = (first: string[], second: string[]) =>
  idsFor(conduct(first), conduct(second)).filter((id) => id.startsWith('crash'));

test('each write gets each fault, but only an update a conflict', () => {
  expect(idsFor(conduct(['create secrets a/x', 'update sites a/x']))).toEqual([
    'crash:1:create:secrets:a/x:1',
    'crash:1:update:sites:a/x:1',
    'lost-answer:1:create:secrets:a/x:1',
    'lost-answer:1:update:sites:a/x:1',
    'conflict:1:update:sites:a/x:1',
    'error:1:create:secrets:a/x:1',
    'error:1:update:sites:a/x:1',
  ]);
});

test('objects whose names differ between runs are counted, not named', () => {
  expect(crashesFor(['create pods a/p1', 'create pods a/p2'], ['create pods a/p3', 'create pods a/p4'])).toEqual([
    'crash:1:create:pods:*:1',
    'crash:1:create:pods:*:2',
  ]);
});

test('a write that only one run made is left out', () => {
  expect(crashesFor(['update sites a/x', 'update sites a/x'], ['update sites a/x'])).toHaveLength(1);
});

test('every watch is broken, and those that have events are held back', () => {
  expect(idsFor(conduct([], ['pods', 'sites'], ['sites']))).toEqual([
    'late-events:sites',
    'broken-watch:pods',
    'broken-watch:sites',
  ]);
});

test.for(['crash:2:create:clusterroles.rbac.authorization.k8s.io:site:reader:3', 'late-events:pods'])(
  '%s is read back as it is written',
  (id) => expect(idOf(parseFault(id))).toBe(id),
);
