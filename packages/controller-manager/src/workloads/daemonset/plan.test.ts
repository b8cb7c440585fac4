import { type DaemonSet, isPodReady, type Node, type Pod, type RollingUpdateDaemonSet } from '@coracle/api';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { merged, names, node, pod, ready, START, stored, template } from '../../objects.fixture.ts';
import { eligibility } from './eligibility.ts';
import { daemonsByNode, planDaemons } from './plan.ts';

const daemon = (nodeName: string, hash: string) =>
  pod(`${hash}-${nodeName}`, { metadata: { labels: { 'controller-revision-hash': hash } }, spec: { nodeName } });

function plan(nodes: Node[], pods: Pod[], rollingUpdate: RollingUpdateDaemonSet = {}) {
  const set = stored<DaemonSet>('DaemonSet', 'agent', {
    spec: { template: template(), updateStrategy: { rollingUpdate } },
  });
  const eligibilities = new Map(nodes.map((node) => [node.metadata.name, eligibility(set, node)]));
  return planDaemons(set, daemonsByNode(eligibilities, pods), 'new', START);
}

test('a daemon goes to a cordoned node, stays under NoSchedule, and leaves under NoExecute or with its node', () => {
  const tainted = (name: string, key: string, effect: string) =>
    node(name, 'True', { spec: { taints: [{ key, effect }] } });
  const nodes = [
    tainted('cordoned', 'node.kubernetes.io/unschedulable', 'NoSchedule'),
    tainted('closed', 'x', 'NoSchedule'),
    tainted('kept', 'x', 'NoSchedule'),
    tainted('cleared', 'x', 'NoExecute'),
  ];
  const { create, remove } = plan(
    nodes,
    ['kept', 'cleared', 'gone'].map((name) => daemon(name, 'new')),
  );
  expect([create, names(remove)]).toEqual([['cordoned'], ['new-cleared', 'new-gone']]);
});

test('a rolling update keeps its bounds and ends, in whatever order pods get ready', () => {
  const property = fc.property(
    fc.integer({ min: 1, max: 8 }),
    fc.integer({ min: 1, max: 3 }),
    fc.boolean(),
    fc.infiniteStream(fc.nat()),
    (count, bound, surges, choices) => {
      const nodes = Array.from({ length: count }, (_, index) => node(`${index}`));
      const [maxSurge, maxUnavailable] = surges ? [bound, 0] : [0, bound];
      let pods = nodes.map(({ metadata }) => merged(daemon(metadata.name, 'old'), ready));
      for (let step = 0; step < 4 * count; step++) {
        const { create, remove } = plan(nodes, pods, { maxSurge, maxUnavailable });
        pods = [...pods.filter((each) => !remove.includes(each)), ...create.map((name) => daemon(name, 'new'))];
        expect(pods.length).toBeLessThanOrEqual(count + maxSurge);
        expect(new Set(pods.filter(isPodReady).map(({ spec }) => spec.nodeName)).size).toBeGreaterThanOrEqual(
          count - maxUnavailable,
        );
        const starting = pods.filter((each) => !isPodReady(each));
        const next = starting[choices.next().value % starting.length];
        pods = pods.map((each) => (each === next ? merged(each, ready) : each));
      }
      expect(names(pods).sort()).toEqual(names(nodes).map((name) => `new-${name}`));
    },
  );
  fc.assert(property, { seed: 20_260_101 });
});
