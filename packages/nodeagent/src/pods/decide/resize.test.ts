import type { Node } from '@coracle/api';
import { expect, test } from 'vitest';
import { RUN_ANNOTATIONS } from '../../model/runtime-config.ts';
import { cgroupFiles, sliceProperties } from '../../real/host/cgroups.ts';
import { containerLimits, podLimits } from '../../spec/resources.ts';
import { container, decide, exited, pod, running } from '../pods.fixture.ts';
import { mostUrgentFirst, resizeRefusal } from './allocation.ts';
import { interimLimits } from './resize.ts';

const cpu = (amount: string) => ({ requests: { cpu: amount }, limits: { cpu: amount } });
const sized = (resources: object, spec = {}, fields = {}) =>
  pod({ containers: [container('main', { resources, ...fields })], ...spec });
const createdWith = (resources: object) => ({
  limits: containerLimits(pod(), resources),
  annotations: { [RUN_ANNOTATIONS.resources]: JSON.stringify(resources), [RUN_ANNOTATIONS.backOffStep]: '4' },
});

test('the old resources are shown until the runtime has the new', () => {
  const before = decide(sized(cpu('2')), [running('main', createdWith(cpu('1')))]);
  expect(before.steps).toEqual(['resize']);
  expect(before.main).toMatchObject({ resources: cpu('1'), allocatedResources: { cpu: '2' } });
  expect(before.status.conditions?.[0]).toMatchObject({ type: 'PodResizeInProgress', status: 'True' });

  const run = running('main', { ...createdWith(cpu('1')), limits: containerLimits(pod(), cpu('2')) });
  const after = decide({ ...sized(cpu('2')), status: before.status }, [run]);
  expect([after.steps, after.main?.resources]).toEqual([[], cpu('2')]);
});

test('a change that was made but never reported is undone if the spec has gone back', () => {
  const run = running('main', { ...createdWith(cpu('1')), limits: containerLimits(pod(), cpu('2')) });
  expect(decide(sized(cpu('1')), [run]).steps).toEqual(['resize']);
});

test("a container starts only once its pod's cgroup has room, and then without back-off", () => {
  const runs = [exited('main', 137, createdWith(cpu('1')))];
  expect(decide(sized(cpu('2')), runs, { podLimits: podLimits(sized(cpu('1'))) }).steps).toEqual(['resize']);
  expect(decide(sized(cpu('2')), runs).steps).toEqual(['start main-1']);
  expect(decide(sized(cpu('1')), runs).steps).toEqual([]);
});

test('RestartContainer applies to a change of the request alone', () => {
  const resizePolicy = [{ resourceName: 'memory', restartPolicy: 'RestartContainer' }];
  const runs = [running('main', createdWith({ requests: { memory: '1Mi' } }))];
  const wanted = { requests: { memory: '2Mi' } };
  expect(decide(sized(wanted, {}, { resizePolicy }), runs).steps).toEqual(['stop main-0 within 30s']);
  expect(decide(sized(wanted), runs)).toMatchObject({ steps: [], main: { resources: wanted } });
});

test("meanwhile the pod's cgroup has room for the old size and the new", () => {
  const limits = (cpu: string, memory: string) => containerLimits(pod(), { limits: { cpu, memory } });
  expect(interimLimits(limits('1', '2Gi'), limits('2', '1Gi'), [])).toEqual(limits('2', '2Gi'));
  expect(interimLimits(limits('0', '1Gi'), limits('1', '0'), [])).toEqual(limits('0', '0'));
});

test('a limit is taken away in the words of each kind of cgroup', () => {
  const lifted = { cpuShares: 2, cpuPeriod: 100_000, cpuQuota: -1, memoryLimitInBytes: -1 };
  expect(cgroupFiles(lifted, 1)).toMatchObject({ 'cpu.cfs_quota_us': '-1', 'memory.limit_in_bytes': '-1' });
  expect(cgroupFiles(lifted, 2)).toMatchObject({ 'cpu.max': 'max 100000', 'memory.max': 'max' });
  expect(sliceProperties(lifted)).toEqual(expect.arrayContaining(['CPUQuota=', 'MemoryMax=infinity']));
});

test('a pod may shrink on a node that is overfull, but not grow', () => {
  const node = { status: { allocatable: { cpu: '4', pods: '0' } } } as unknown as Node;
  const reasonFor = (wanted: string) =>
    resizeRefusal({ allocated: sized(cpu('2')), wanted: sized(cpu(wanted)) }, () => [sized(cpu('4'))], node)?.reason;
  expect(['1', '3', '5'].map(reasonFor)).toEqual([undefined, 'Deferred', 'Infeasible']);
});

test('room goes to priority, then to Guaranteed pods, then to the longest wait', () => {
  const request = (name: string, wanted = sized(cpu('2'))) => ({ name, allocated: sized(cpu('1')), wanted });
  const whole = { cpu: '2', memory: '1Gi' };
  const conditions = [{ type: 'PodResizePending', status: 'True', lastTransitionTime: '2020-01-01T00:00:00Z' }];
  const requests = [
    request('new'),
    request('waiting', { ...sized(cpu('2')), status: { conditions } }),
    request('guaranteed', sized({ requests: whole, limits: whole })),
    request('important', sized(cpu('2'), { priority: 5 })),
    request('shrinking', sized(cpu('500m'))),
  ];
  expect(mostUrgentFirst(requests)).toEqual(requests.toReversed());
});
