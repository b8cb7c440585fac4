// Random clusters and pods. Each decision is compared with a slow reading of the rules that shares no code with it.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hostname, node, pod, world, zone } from '../cluster.fixture.ts';

const maybe = <T>(arbitrary: fc.Arbitrary<T>) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary });
const apps = fc.constantFrom('red', 'green', 'blue');
const keys = fc.constantFrom<'name' | 'zone'>('name', 'zone');
const rules = fc.record({ app: apps, key: keys });

const machines = fc
  .array(
    fc.record({
      cpu: fc.integer({ min: 1, max: 6 }),
      zone: fc.constantFrom('x', 'y', 'z'),
      tainted: maybe(fc.constant(true)),
    }),
    {
      minLength: 1,
      maxLength: 6,
    },
  )
  .map((all) => all.map((each, index) => ({ ...each, name: `n${index}` })));

const wishes = fc.record({
  app: apps,
  cpu: fc.integer({ min: 0, max: 3 }),
  priority: fc.integer({ min: 0, max: 2 }),
  tolerant: fc.boolean(),
  zone: maybe(fc.constantFrom('x', 'y')),
  port: maybe(fc.constantFrom(80, 81)),
  near: maybe(rules),
  far: maybe(rules),
  spread: maybe(keys),
});

type Machine = (typeof machines extends fc.Arbitrary<infer T> ? T : never)[number];
type Wish = typeof wishes extends fc.Arbitrary<infer T> ? T : never;
type Placed = Wish & { name: string; on: Machine };

function isAllowed(wish: Wish, on: Machine, placed: Placed[], all: Machine[]): boolean {
  const here = placed.filter((other) => other.on === on);
  const around = (key: 'name' | 'zone', app: string, where = on) =>
    placed.filter((other) => other.app === app && other.on[key] === where[key]).length;
  const { near, far, spread } = wish;
  const isFirst = near?.app === wish.app && placed.every((other) => other.app !== wish.app);
  const fewest = (key: 'name' | 'zone') =>
    Math.min(...all.filter((each) => !wish.zone || each.zone === wish.zone).map((each) => around(key, wish.app, each)));
  return [
    here.reduce((sum, other) => sum + other.cpu, wish.cpu) <= on.cpu,
    here.length < 5,
    !on.tainted || wish.tolerant,
    !wish.zone || wish.zone === on.zone,
    !wish.port || here.every((other) => other.port !== wish.port),
    !near || isFirst || around(near.key, near.app) > 0,
    !far || around(far.key, far.app) === 0,
    placed.every((other) => other.far?.app !== wish.app || other.on[other.far.key] !== on[other.far.key]),
    !spread || around(spread, wish.app) <= fewest(spread),
  ].every(Boolean);
}

function toPod(name: string, wish: Wish) {
  const term = ({ app, key }: { app: string; key: string }) => ({
    topologyKey: key === 'zone' ? zone : hostname,
    labelSelector: { matchLabels: { app } },
  });
  const must = (rule: Wish['near']) => rule && { requiredDuringSchedulingIgnoredDuringExecution: [term(rule)] };
  return pod(name, {
    labels: { app: wish.app },
    requests: { cpu: String(wish.cpu) },
    priority: wish.priority,
    hostPort: wish.port,
    tolerations: wish.tolerant ? [{ operator: 'Exists' }] : [],
    nodeSelector: wish.zone && { [zone]: wish.zone },
    affinity: { podAffinity: must(wish.near), podAntiAffinity: must(wish.far) },
    topologySpreadConstraints: wish.spread && [
      { ...term({ app: wish.app, key: wish.spread }), maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule' },
    ],
  });
}

const toNode = (machine: Machine) =>
  node(machine.name, {
    labels: { [zone]: machine.zone },
    allocatable: { cpu: String(machine.cpu), pods: '5' },
    taints: machine.tainted && [{ key: 'special', effect: 'NoSchedule' }],
  });

test('a pod is placed exactly when some node keeps every constraint, and preemption takes no pod needlessly', () => {
  const seen = { bound: 0, refused: 0, preempted: 0 };
  const steps = fc.array(fc.oneof(wishes, wishes, wishes, fc.nat()), { minLength: 10, maxLength: 40 });
  const property = fc.property(machines, steps, (all, steps) => {
    const { ask, schedule, cluster } = world({ nodes: all.map(toNode) });
    const machine = (name: string) => all.find((each) => each.name === name) as Machine;
    let placed: Placed[] = [];
    const without = (names: string[]) => placed.filter((each) => !names.includes(each.name));
    const remove = (names: string[]) => {
      for (const name of names) cluster.remove(name);
      placed = without(names);
    };

    for (const [index, wish] of steps.entries()) {
      if (typeof wish === 'number') {
        remove([placed[wish % placed.length]?.name ?? '']);
        continue;
      }
      const name = `p${index}`;
      const decision = ask(toPod(name, wish));
      expect(decision.action === 'bind').toBe(all.some((on) => isAllowed(wish, on, placed, all)));
      if (decision.action === 'wait') {
        if (typeof decision.preemption !== 'object') {
          seen.refused++;
          continue;
        }
        const { victims, nodeName } = decision.preemption;
        for (const victim of victims) expect(victim.priority).toBeLessThan(wish.priority);
        const names = victims.map((victim) => victim.name);
        expect(isAllowed(wish, machine(nodeName), without(names.slice(0, -1)), all)).toBe(false);
        expect(isAllowed(wish, machine(nodeName), without(names), all)).toBe(true);
        remove(names);
        seen.preempted++;
      }
      const on = machine(schedule(toPod(name, wish)));
      expect(isAllowed(wish, on, placed, all)).toBe(true);
      placed.push({ ...wish, name, on });
      seen.bound++;
    }
  });
  fc.assert(property, { seed: 34, numRuns: 300 });
  for (const outcomes of Object.values(seen)) expect(outcomes).toBeGreaterThan(100);
});
