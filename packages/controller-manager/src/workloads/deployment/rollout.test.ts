import { type Deployment, type DeploymentStrategy, findCondition, type ReplicaSet } from '@coracle/api';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { after, merged, stored, template } from '../../objects.fixture.ts';
import { planRollout } from './plan.ts';
import { newestAnnotations, sortRevisions } from './revisions.ts';
import { rolloutBounds, sum } from './sizes.ts';
import { deploymentStatus } from './status.ts';

const rolling = (maxSurge: number | string, maxUnavailable: number | string) => ({
  type: 'RollingUpdate',
  rollingUpdate: { maxSurge, maxUnavailable },
});

/** A Deployment and its ReplicaSets, whose controllers and pods move only when told to. Pods of the image `bad` never get ready. */
class World {
  deployment: Deployment;
  sets: ReplicaSet[] = [];

  constructor(replicas: number, strategy: DeploymentStrategy) {
    const spec = { replicas, strategy, template: template(), selector: {}, progressDeadlineSeconds: 600 };
    this.deployment = stored<Deployment>('Deployment', 'web', { spec });
    this.settle();
  }

  get revisions() {
    return sortRevisions(this.deployment, this.sets);
  }
  get sizes() {
    return this.sets.map((set) => set.spec.replicas);
  }

  edit(spec: Partial<Deployment['spec']>) {
    this.deployment = merged(this.deployment, { spec });
    return this;
  }

  decide() {
    const plan = planRollout(
      this.deployment,
      this.revisions,
      sum(this.revisions.old, (set) => set.status.replicas) > 0,
    );
    if (plan.action === 'create')
      this.sets.push(stored<ReplicaSet>('ReplicaSet', '', plan.set, { status: { replicas: 0 } }));
    for (const { from, to } of plan.action === 'update' ? plan.changes : []) {
      this.sets[this.sets.indexOf(from)] = merged(to, {
        metadata: { generation: Number(from.metadata.generation) + 1 },
      });
    }
  }

  /** The ReplicaSet controller's part. It deletes unavailable pods first. */
  resize({ metadata, spec: { replicas }, status }: ReplicaSet) {
    Object.assign(status, {
      replicas,
      observedGeneration: metadata.generation,
      availableReplicas: Math.min(replicas, status.availableReplicas ?? 0),
    });
  }

  readyOne({ spec, status }: ReplicaSet) {
    if (spec.template.spec.containers[0]?.image !== 'bad')
      status.availableReplicas = Math.min(status.replicas, (status.availableReplicas ?? 0) + 1);
  }

  settle() {
    for (let before = ''; before !== JSON.stringify(this.sets); ) {
      before = JSON.stringify(this.sets);
      this.decide();
      this.sets.forEach(this.resize);
      this.sets.forEach(this.readyOne);
    }
    return this;
  }

  progressAt(seconds: number) {
    this.deployment.status = deploymentStatus(this.deployment, this.revisions, after(seconds));
    return findCondition(this.deployment.status.conditions, 'Progressing')?.reason;
  }
}

describe('in any order of events', () => {
  const bound = fc.oneof(
    fc.nat(4),
    fc.nat(100).map((percent) => `${percent}%`),
  );
  const strategies = fc.oneof(
    { weight: 4, arbitrary: fc.tuple(bound, bound).map(([a, b]) => rolling(a, b)) },
    fc.constant({ type: 'Recreate' }),
  );
  const kinds = fc.constantFrom('decide', 'decide', 'decide', 'resize', 'resize', 'resize', 'ready', 'ready', 'edit');
  const steps = fc.array(fc.tuple(kinds, fc.nat(11)), { maxLength: 200, size: 'max' });
  const options = { seed: 20_260_101, numRuns: 400 };

  function take(world: World, kind: string, choice: number) {
    const set = world.sets[choice % world.sets.length] as ReplicaSet;
    if (kind === 'decide') world.decide();
    if (kind === 'resize') world.resize(set);
    if (kind === 'ready') world.readyOne(set);
    if (kind === 'edit') world.edit({ template: template(['one', 'two', 'three', 'bad'][choice % 4]) });
  }

  test('a rollout keeps within its surge and its unavailability, and ends with only the new pods', () => {
    const property = fc.property(fc.integer({ min: 1, max: 12 }), strategies, steps, (replicas, strategy, script) => {
      const world = new World(replicas, strategy).edit({ template: template('two') });
      const { surge, unavailable } = rolloutBounds(world.deployment);
      for (const [kind, choice] of script) {
        take(world, kind, choice);
        expect(sum(world.sets, (set) => set.status.replicas)).toBeLessThanOrEqual(replicas + surge);
        if (strategy.type === 'Recreate')
          expect(world.sets.filter((set) => set.status.replicas > 0).length).toBeLessThan(2);
        else
          expect(sum(world.sets, (set) => set.status.availableReplicas)).toBeGreaterThanOrEqual(replicas - unavailable);
      }
      const { newest, old } = world.edit({ template: template('last') }).settle().revisions;
      expect([newest?.status.availableReplicas, sum(old, (set) => set.spec.replicas)]).toEqual([replicas, 0]);
    });
    fc.assert(property, options);
  });

  test('a rollout that is rescaled on the way still ends at the size asked for', () => {
    const property = fc.property(fc.nat(12), strategies, steps, (replicas, strategy, script) => {
      const world = new World(replicas, strategy);
      for (const [index, [kind, choice]] of script.entries()) {
        if (index % 7 === 6) world.edit({ replicas: choice });
        take(world, kind, choice);
        expect(Math.min(...world.sizes)).toBeGreaterThanOrEqual(0);
      }
      const { newest, old } = world.edit({ template: template('last') }).settle().revisions;
      expect([newest?.spec.replicas, sum(old, (set) => set.spec.replicas)]).toEqual([
        world.deployment.spec.replicas,
        0,
      ]);
    });
    fc.assert(property, options);
  });
});

test('the progress deadline counts from the last advance, and not while paused', () => {
  const world = new World(2, rolling(1, 0));
  expect(world.progressAt(0)).toBe('NewReplicaSetAvailable');
  world.edit({ template: template('bad') }).settle();
  expect([world.progressAt(1000), world.progressAt(1599)]).toEqual(['ReplicaSetUpdated', 'ReplicaSetUpdated']);
  expect(world.edit({ paused: true }).progressAt(5000)).toBe('DeploymentPaused');
  expect(world.edit({ paused: false }).progressAt(6000)).toBe('ReplicaSetUpdated');
  expect(world.progressAt(6600)).toBe('ProgressDeadlineExceeded');
});

test('a revision that a double would round is counted exactly', () => {
  const revision = (number) => ({ 'deployment.kubernetes.io/revision': number });
  const { deployment } = new World(1, rolling(1, 0));
  const sets = ['3546343826724305832', '3546343826724305831'].map((number) =>
    stored('ReplicaSet', number, { metadata: { annotations: revision(number) }, spec: { template: { metadata: {} } } }),
  );
  expect(newestAnnotations(deployment, sortRevisions(deployment, sets))).toEqual(revision('3546343826724305833'));
});
