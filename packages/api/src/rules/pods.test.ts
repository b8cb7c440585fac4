import { expect, test } from 'vitest';
import { podResources, qosClass } from './pods.ts';

const wants = (cpu, more = {}) => ({ resources: { requests: { cpu } }, ...more });
const cpuOf = (spec) => podResources(spec, 'requests').get('cpu').toString();
const sidecar = { restartPolicy: 'Always' };

test('a pod asks for the larger of its containers together and any one init container', () => {
  expect(cpuOf({ containers: [wants('200m'), wants('300m')], initContainers: [wants('400m')] })).toBe('500m');
  expect(cpuOf({ containers: [wants('200m')], initContainers: [wants('700m'), wants('600m')] })).toBe('700m');
});

test('a sidecar counts beside the containers and the init containers after it', () => {
  expect(cpuOf({ containers: [wants('1')], initContainers: [wants('2', sidecar)] })).toBe('3');
  expect(cpuOf({ containers: [wants('1')], initContainers: [wants('2', sidecar), wants('4')] })).toBe('6');
  expect(cpuOf({ containers: [wants('1')], initContainers: [wants('4'), wants('2', sidecar)] })).toBe('4');
});

test('overhead adds to requests but makes no limit', () => {
  const spec = { containers: [wants('1')], overhead: { cpu: '250m' } };
  expect([cpuOf(spec), podResources(spec, 'limits').size]).toEqual(['1250m', 0]);
});

test('a pod is Guaranteed only if every container has equal requests and limits', () => {
  const exact = { resources: { requests: { cpu: '1', memory: '1Gi' }, limits: { cpu: '1000m', memory: '1Gi' } } };
  expect([[exact], [exact, {}], [{}]].map((containers) => qosClass({ containers }))).toEqual([
    'Guaranteed',
    'Burstable',
    'BestEffort',
  ]);
});
