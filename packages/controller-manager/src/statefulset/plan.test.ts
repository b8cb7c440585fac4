import type { Draft, Pod, StatefulSet } from '@coracle/api';
import { expect, test } from 'vitest';
import { names, pod, ready, START, stored, template, terminating } from '../objects.fixture.ts';
import { planMembers } from './plan.ts';

const member = (ordinal: number, revision: string, ...drafts: Draft<Pod>[]) =>
  pod(`db-${ordinal}`, { metadata: { labels: { 'controller-revision-hash': revision } } }, ...drafts);
const running = (...revisions: string[]) => revisions.map((revision, ordinal) => member(ordinal, revision, ready));
const partition = { updateStrategy: { rollingUpdate: { partition: 2 } } };

test.each<[string, Draft<StatefulSet['spec']>, Pod[], (number | string)[]]>([
  ['starts with the first ordinal alone', {}, [], [0]],
  ['waits until the last pod is ready', {}, [member(0, 'new')], []],
  ['waits for minReadySeconds', { minReadySeconds: 5 }, running('new'), []],
  ['starts all at once when Parallel', { podManagementPolicy: 'Parallel', ordinals: { start: 5 } }, [], [5, 6, 7]],
  [
    'never replaces a pod that is still terminating',
    { podManagementPolicy: 'Parallel', replicas: 1 },
    [member(0, 'new', terminating)],
    [],
  ],
  ['deletes a failed pod, to make it again', {}, [member(0, 'new', { status: { phase: 'Failed' } })], ['db-0']],
  ['shrinks from the top, one at a time', { replicas: 1 }, running('new', 'new', 'new'), ['db-2']],
  ['updates from the top', {}, running('old', 'old', 'new'), ['db-1']],
  ['stops an update at a pod that is not ready', {}, [...running('old', 'old'), member(2, 'new')], []],
  ['stops an update at the partition', partition, running('old', 'old', 'new'), []],
  [
    'leaves updates to the user when OnDelete',
    { updateStrategy: { type: 'OnDelete' } },
    running('old', 'old', 'old'),
    [],
  ],
])('a StatefulSet %s', (_, spec, pods, expected) => {
  const set = stored<StatefulSet>(
    'StatefulSet',
    'db',
    { spec: { replicas: 3, template: template(), updateStrategy: {} } },
    { spec },
  );
  const { create, remove } = planMembers(set, pods, 'new', START);
  expect([...create, ...names(remove)]).toEqual(expected);
});
