import type { Node } from '@coracle/api';
import { expect, test } from 'vitest';
import { blankConfig, type ClusterConfig } from '../parts/folder/config.ts';
import { planMarks } from './node-marks.ts';
import { planConfig, type UpOptions } from './options.ts';

/** The configuration after these runs of `up`. */
const after = (...runs: UpOptions[]) =>
  runs.reduce<ClusterConfig>(
    (present, options) => ({ ...planConfig(present, options), initialized: true, addressBlock: 'some' }),
    blankConfig,
  );

const listed = (name: string, ...labels: string[]) => ({ name, labels, taints: [] });

test('what a file set goes back to its default when the next file leaves it out, and nothing else does', () => {
  const file = {
    port: 6443,
    publish: ['80:80'],
    registry: 5000,
    mounts: [{ source: '/', target: '/x' }],
    flags: { apiserver: ['--v=1'] },
    fromFile: ['port', 'publish', 'registry', 'mounts', 'flags.apiserver'],
  };
  const typed = { simulatedNodes: 3, flags: { scheduler: ['--v=2'] } };
  expect(after(file, typed, { fromFile: [] })).toEqual({ ...after(typed), fromFile: [] });
  expect(after(file, typed)).toMatchObject({ fixedPort: 6443, registry: 5000 });
});

test('listed nodes are matched by name, and no file removes one', () => {
  const first = { fileNodes: [listed('a', 'x=1'), listed('b', 'x=2')], fromFile: ['nodes.a', 'nodes.b'] };
  const second = { fileNodes: [listed('c'), listed('b', 'x=3')], fromFile: ['nodes.c', 'nodes.b'] };
  expect(after(first, second, { fileNodes: 1 }).nodes).toMatchObject([
    { name: 'a', host: 11, labels: [] },
    { name: 'b', host: 12, labels: ['x=3'] },
    { name: 'c', host: 13 },
  ]);
  expect(after({ fileNodes: [] }).nodes).toEqual([]);
});

test("a Node loses the labels and taints that the file has dropped, and keeps everyone else's", () => {
  const theirs = { key: 'theirs', effect: 'NoSchedule' };
  const node = {
    metadata: {
      resourceVersion: '7',
      labels: { old: '1', theirs: '1' },
      annotations: { 'coracle.dev/from-file': 'old,gone:NoSchedule' },
    },
    spec: { taints: [{ key: 'gone', effect: 'NoSchedule' }, theirs] },
  } as unknown as Node;
  expect(planMarks(node, { labels: ['new='], taints: ['a=b:NoExecute'] })).toEqual({
    metadata: {
      resourceVersion: '7',
      labels: { old: null, new: '' },
      annotations: { 'coracle.dev/from-file': 'new,a:NoExecute' },
    },
    spec: { taints: [theirs, { key: 'a', value: 'b', effect: 'NoExecute' }] },
  });
  expect(planMarks(node, { labels: ['old=1'], taints: ['gone:NoSchedule'] })).toBeUndefined();
});
