import { describe, expect, test } from 'vitest';
import { hostname, node, type Objects, pod, world, zone } from '../cluster.fixture.ts';
import { toPlacement } from '../decide/explain.ts';

const web = { app: 'web' };
const term = (topologyKey: string, more = {}) => ({ topologyKey, labelSelector: { matchLabels: web }, ...more });
const must = (...terms: object[]) => ({ requiredDuringSchedulingIgnoredDuringExecution: terms });
const zoned = () => [
  node('a1', { labels: { [zone]: 'a' } }),
  node('a2', { labels: { [zone]: 'a' } }),
  node('b1', { labels: { [zone]: 'b' } }),
];

describe('filters', () => {
  test('a pod that fits nowhere is told why, in the familiar words and with figures', () => {
    const { schedule, ask } = world({
      nodes: [
        node('a', { unschedulable: true }),
        node('b', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] }),
        node('c'),
      ],
      pods: [pod('old', { nodeName: 'c', requests: { cpu: '2500m' } })],
    });
    const big = pod('big', { requests: { cpu: '4' } });
    expect(schedule(big)).toBe(
      '0/3 nodes are available: 1 Insufficient cpu, 1 node(s) had untolerated taint(s), 1 node(s) were unschedulable. ' +
        'preemption: 0/3 nodes are available: 1 No preemption victims found for incoming pod, 2 Preemption is not helpful for scheduling.',
    );
    expect(toPlacement(big, ask(big), 3).refused[2]).toEqual({
      node: 'c',
      verdicts: [
        {
          plugin: 'NodeResourcesFit',
          reason: 'Insufficient cpu',
          figures: { resource: 'cpu', needed: '4', free: '1.5' },
        },
      ],
    });
  });

  test('an init container needs room beside the sidecars before it', () => {
    const step = (cpu: string, restartPolicy?: string) => ({ restartPolicy, resources: { requests: { cpu } } });
    const { schedule } = world({ nodes: [node('a')] });
    expect(schedule(pod('p', { initContainers: [step('2', 'Always'), step('3')] }))).toContain('Insufficient cpu');
    expect(schedule(pod('q', { initContainers: [step('3'), step('2', 'Always')] }))).toBe('a');
  });

  test('a host port is given out once on each node', () => {
    const { schedule } = world({ nodes: [node('a')], pods: [pod('old', { nodeName: 'a', hostPort: 80 })] });
    expect(schedule(pod('p', { hostPort: 80 }))).toContain("didn't have free ports");
    expect(schedule(pod('q', { hostPort: 81 }))).toBe('a');
  });

  test('pods heard of before their node still take up its room', () => {
    const { schedule, cluster } = world({ nodes: [], pods: [pod('old', { nodeName: 'a', requests: { cpu: '4' } })] });
    expect(schedule(pod('p'))).toBe('no nodes available to schedule pods');
    cluster.setNode(node('a'));
    expect(schedule(pod('p', { requests: { cpu: '1' } }))).toContain('Insufficient cpu');
  });

  test('the first of the pods that want to be together goes anywhere, and the rest follow', () => {
    const { schedule } = world({ nodes: zoned() });
    const affinity = { podAffinity: must(term(hostname)) };
    expect(schedule(pod('stranger', { affinity }))).toContain("didn't match pod affinity rules");
    const places = ['p', 'q', 'r'].map((name) => schedule(pod(name, { labels: web, affinity })));
    expect(new Set(places)).toEqual(new Set([expect.stringMatching(/^[ab]\d$/)]));
  });

  test("a placed pod's anti-affinity reaches the namespaces that it selects", () => {
    const affinity = { podAntiAffinity: must(term(hostname, { namespaceSelector: { matchLabels: { team: 'x' } } })) };
    const { schedule } = world({
      nodes: [node('a')],
      pods: [pod('old', { nodeName: 'a', affinity })],
      namespaces: { x: { team: 'x' } },
    });
    expect(schedule(pod('p', { labels: web, namespace: 'x' }))).toContain('existing pods anti-affinity');
    expect(schedule(pod('q', { labels: web }))).toBe('a');
  });

  test('with fewer domains than minDomains, each takes at most maxSkew pods', () => {
    const { schedule } = world({ nodes: zoned() });
    const topologySpreadConstraints = [term(zone, { maxSkew: 1, minDomains: 3, whenUnsatisfiable: 'DoNotSchedule' })];
    const places = ['p', 'q', 'r'].map((name) => schedule(pod(name, { labels: web, topologySpreadConstraints })));
    expect(places[2]).toContain("3 node(s) didn't match pod topology spread constraints");
  });

  test('a pod that claims devices is not placed without them', () => {
    expect(world({ nodes: zoned() }).schedule(pod('p', { resourceClaims: [{ name: 'gpu' }] }))).toContain(
      'resourceClaims',
    );
  });
});

describe('scores', () => {
  test('replicas spread over zones and then nodes, even if only one node has the image', () => {
    const images = [{ names: ['docker.io/library/nginx:1.27'], sizeBytes: 900e6 }];
    const { schedule } = world({ nodes: zoned().with(1, node('a2', { labels: { [zone]: 'a' }, images })) });
    expect(['p', 'q', 'r'].map((name) => schedule(pod(name, { owner: 'set' })))).toEqual(['a2', 'b1', 'a1']);
  });

  test('the emptier node wins', () => {
    const pods = [pod('old', { nodeName: 'a', requests: { cpu: '2', memory: '4Gi' } })];
    expect(world({ nodes: [node('a'), node('b')], pods }).schedule(pod('p'))).toBe('b');
  });

  test('PreferNoSchedule repels and a preferred label attracts', () => {
    const nodes = [node('a', { taints: [{ key: 'old', effect: 'PreferNoSchedule' }] }), node('b'), node('c')];
    const preference = { matchExpressions: [{ key: hostname, operator: 'In', values: ['a', 'c'] }] };
    const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference }] };
    expect(world({ nodes }).schedule(pod('p', { affinity: { nodeAffinity } }))).toBe('c');
  });

  test('preferred pod affinity attracts, and ScheduleAnyway repels without refusing', () => {
    const pods = [pod('old', { nodeName: 'a2', labels: web })];
    const podAffinity = {
      preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 5, podAffinityTerm: term(hostname) }],
    };
    expect(world({ nodes: zoned(), pods }).schedule(pod('p', { affinity: { podAffinity } }))).toBe('a2');
    const topologySpreadConstraints = [term(zone, { maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' })];
    expect(world({ nodes: zoned(), pods }).schedule(pod('p', { topologySpreadConstraints }))).toBe('b1');
  });
});

describe('volumes', () => {
  const user = (name = 'p') => pod(name, { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] });
  const claim = (spec = {}, phase = 'Pending', annotations = {}) => ({
    metadata: { name: 'data', namespace: 'default', uid: 'claim', annotations },
    spec: { storageClassName: 'local', resources: { requests: { storage: '2Gi' } }, ...spec },
    status: { phase },
  });
  const volume = (name: string, storage: string, nodeName: string) => ({
    metadata: { name },
    spec: {
      storageClassName: 'local',
      capacity: { storage },
      nodeAffinity: {
        required: {
          nodeSelectorTerms: [{ matchExpressions: [{ key: hostname, operator: 'In', values: [nodeName] }] }],
        },
      },
    },
    status: { phase: 'Available' },
  });
  const late = (provisioner: string) => [
    { metadata: { name: 'local' }, provisioner, volumeBindingMode: 'WaitForFirstConsumer' },
  ];
  const among = (objects: Omit<Objects, 'nodes'>) => world({ nodes: zoned(), ...objects });

  test('a missing or unbound claim holds the pod back', () => {
    expect(among({}).schedule(user())).toBe('0/3 nodes are available: persistentvolumeclaim "data" not found.');
    expect(among({ claims: [claim()] }).schedule(user())).toContain('unbound immediate PersistentVolumeClaims');
  });

  test('a pod follows its bound volume, and ReadWriteOncePod admits no second one', () => {
    const claims = [claim({ volumeName: 'v', accessModes: ['ReadWriteOncePod'] }, 'Bound')];
    const { schedule } = among({ claims, volumes: [volume('v', '2Gi', 'b1')] });
    expect(schedule(user())).toBe('b1');
    expect(schedule(user('q'))).toContain('ReadWriteOncePod');
  });

  test('a waiting claim gets the smallest volume that is large enough and not promised', () => {
    const volumes = [volume('small', '1Gi', 'a1'), volume('huge', '9Gi', 'a2'), volume('right', '3Gi', 'a2')];
    const { ask, cluster } = among({ claims: [claim()], volumes, classes: late('kubernetes.io/no-provisioner') });
    expect(ask(user())).toMatchObject({ nodeName: 'a2', claims: [{ volume: { metadata: { name: 'right' } } }] });
    cluster.promisedVolumes.add('right');
    expect(ask(user())).toMatchObject({ claims: [{ volume: { metadata: { name: 'huge' } } }] });
  });

  test('pods that share a claim being provisioned go to its node', () => {
    const { schedule, cluster } = among({ claims: [claim()], classes: late('coracle.dev/local') });
    cluster.promisedNodes.set('claim', 'b1');
    expect([schedule(user()), schedule(user('q'))]).toEqual(['b1', 'b1']);
  });
});
