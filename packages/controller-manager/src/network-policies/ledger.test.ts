import { groupOfPeer } from '@coracle/api';
import { expect, test } from 'vitest';
import { LIMITS } from './allowance.ts';
import { Ledger } from './ledger.ts';

const peer = (app) => ({ namespaceSelector: {}, podSelector: { matchLabels: { app } } });
const idOf = (app) => groupOfPeer({ metadata: {} }, peer(app)).id;

function setUp(sizes) {
  const policies = new Map();
  const ledger = new Ledger({
    policiesIn: (namespace) => [...policies.values()].filter(({ metadata }) => metadata.namespace === namespace),
    addressesOf: ({ podSelector }) => Array.from({ length: sizes[podSelector.matchLabels.app] ?? 0 }, (_, n) => `${n}`),
  });
  return {
    ledger,
    write(key, year, apps) {
      const [namespace, name] = key.split('/');
      const spec = { policyTypes: ['Ingress'], ingress: [{ from: apps.map(peer) }] };
      policies.set(key, { metadata: { namespace, name, creationTimestamp: `${year}` }, spec });
      ledger.policiesChanged(namespace);
    },
    cutShort: () => ledger.settle().cutShort.map(({ metadata }) => metadata.name),
    listed: (...apps) => apps.filter((app) => ledger.listed(idOf(app))),
  };
}

test("a namespace's newest selectors go without lists when it has too many addresses, and no other's do", () => {
  const sizes = { a: LIMITS.addresses - 10, b: 10, c: 1, d: 1 };
  const { ledger, write, cutShort, listed } = setUp(sizes);
  write('greedy/new', 2021, ['c', 'd']);
  write('greedy/old', 2020, ['a', 'b']);
  write('greedy/repeats', 2022, ['a']);
  write('modest/newest', 2023, ['d']);
  expect(cutShort()).toEqual(['new']);
  expect(listed('a', 'b', 'c', 'd')).toEqual(['a', 'b', 'd']);

  sizes.a++;
  ledger.membersChanged(idOf('a'));
  expect(cutShort()).toEqual(['old']);
  expect(listed('a', 'b', 'c', 'd')).toEqual(['a', 'd']);

  sizes.b = 0;
  ledger.membersChanged(idOf('b'));
  expect(ledger.settle()).toEqual({ moved: ['b', 'c', 'd'].map(idOf), cutShort: [] });
});

test('one pod is in only so many lists of a namespace', () => {
  const apps = Array.from({ length: LIMITS.groupsOfOnePod + 1 }, (_, n) => `a${n}`);
  const { write, cutShort, listed } = setUp(Object.fromEntries(apps.map((app) => [app, 1])));
  write('shop/wide', 2020, apps);
  expect(cutShort()).toEqual(['wide']);
  expect(listed(...apps)).toEqual(apps.slice(0, -1));
});

test('selectors beyond the limit are not followed, and neither are those that no policy has any more', () => {
  const { ledger, write, cutShort } = setUp({});
  const apps = (prefix) => Array.from({ length: LIMITS.groups * 0.75 }, (_, n) => `${prefix}${n}`);
  const candidates = (app) => ledger.candidatesFor({ metadata: { labels: { app } }, spec: { containers: [] } });
  write('shop/old', 2020, apps('a'));
  write('shop/new', 2021, apps('b'));
  expect(cutShort()).toEqual(['new']);
  expect(['a999', 'b999'].map((app) => candidates(app).length)).toEqual([1, 0]);

  write('shop/old', 2020, []);
  expect(cutShort()).toEqual([]);
  expect(['a999', 'b999'].map((app) => candidates(app).length)).toEqual([0, 1]);
  expect(ledger.groups()).toHaveLength(apps('b').length);
});
