import { expect, test } from 'vitest';
import { planConfig } from '../../up/options.ts';
import { parseConfig } from './config.ts';

/** As format 1 is written. Every later version must read this whole, so it never changes. */
const formatOne = `{
  "format": 1, "initialized": true, "addressBlock": "10.96.0.0/12", "replicas": 1, "fixedPort": 6443,
  "ports": { "apiserver": 6443, "etcd": 12001, "etcd peer": 12002 },
  "nodes": [{ "name": "node-2", "host": 12, "labels": ["disk=ssd"], "taints": ["slow:NoSchedule"], "stopped": true }],
  "simulatedNodes": 3, "mounts": [{ "source": "/", "target": "/machine" }], "registryMirror": "http://localhost:5000",
  "flags": { "apiserver": ["--log-level=debug"] }, "without": ["scheduler"], "restoreId": "a", "mergedKubeconfig": "/k"
}`;
const stored = parseConfig(formatOne, 'cluster.json');

test('a resumed cluster keeps every option, and its stopped nodes start', () => {
  const expected = JSON.parse(formatOne.replace('"stopped": true', '"stopped": false'));
  expect(planConfig(stored, {})).toEqual(expected);
});

test.each([[['--default-toleration-seconds=60']], [['--default-toleration-seconds', '60']]])(
  'the time of default tolerations, stored as %j, goes to the API server',
  (words) => {
    const flags = { 'controller-manager': [...words, '--event-ttl=2h'], apiserver: ['--log-level=debug'] };
    expect(parseConfig(JSON.stringify({ ...stored, flags }), 'cluster.json').flags).toEqual({
      'controller-manager': ['--event-ttl=2h'],
      apiserver: [
        '--default-not-ready-toleration-seconds=60',
        '--default-unreachable-toleration-seconds=60',
        '--replica-toleration-seconds=60',
        '--log-level=debug',
      ],
    });
  },
);

test('more nodes take the first free names and addresses', () => {
  const nodes = planConfig(stored, { nodes: 3 }).nodes.map(({ name, host }) => [name, host]);
  expect(nodes).toEqual([
    ['node-2', 12],
    ['node-1', 11],
    ['node-3', 13],
  ]);
});

test('up neither removes nodes nor changes the number of replicas', () => {
  expect(() => planConfig(stored, { nodes: 0 })).toThrow('coracle node remove');
  expect(() => planConfig(stored, { replicas: 3 })).toThrow('cannot change');
});

test('a node name that would lead out of the folder is damage', () => {
  expect(() => parseConfig(formatOne.replace('node-2', '../etc'), 'cluster.json')).toThrow(
    '"nodes" is missing or wrong',
  );
});
