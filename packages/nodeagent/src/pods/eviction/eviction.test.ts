import { describe, expect, test } from 'vitest';
import { PressureConditions, rejectionUnder } from '../../node/pressure.ts';
import { container, pod } from '../pods.fixture.ts';
import { storageLimits } from './storage-limits.ts';
import { DEFAULT_THRESHOLDS, Gi, isBelow, levelOf, Mi, parseSignal } from './thresholds.ts';
import { chooseVictim, evictionMessage, findRunaway } from './victims.ts';

const consumer = (name: string, usage: number, { request = '0', priority = 0, growth = 0 } = {}) => ({
  pod: pod(
    { priority, containers: [container('main', { resources: { requests: { memory: request } } })] },
    { metadata: { name } },
  ),
  usage,
  growth,
  containers: new Map([['main', usage]]),
});
const laptopMemory = { available: 50 * Mi, capacity: 16 * Gi };
const laptopDisk = { available: 500 * Mi, capacity: 500 * Gi };
const victimAmong = (consumers, lasted = 60_000) =>
  chooseVictim('memory', laptopMemory, consumers, lasted)?.pod.metadata.name;

describe('thresholds', () => {
  test('a large disk that is 99% full is not short', () => {
    expect(isBelow(DEFAULT_THRESHOLDS['ephemeral-storage'], { available: 5 * Gi, capacity: 500 * Gi })).toBe(false);
  });

  test.each([
    ['memory.available<1Gi', Gi],
    ['nodefs.available<12.5%', 2 * Gi],
    ['pid.available<0%', 0],
  ])('%s is understood', (text, level) => {
    expect(levelOf(parseSignal(text)[1], laptopMemory)).toBe(level);
  });

  test.each(['memory<1Gi', 'memory.available>1Gi', 'memory.available<', 'pid.available<101%', 'pid.available<-1'])(
    '%s is refused',
    (text) => expect(() => parseSignal(text)).toThrow(/is not|is neither/),
  );
});

describe('under pressure', () => {
  test('pods over their requests go first, by priority and then by excess', () => {
    const consumers = [
      consumer('within', 6 * Gi, { request: '6Gi', priority: -10 }),
      consumer('important', 3 * Gi, { priority: 100 }),
      consumer('slightly', 2 * Gi, { request: '1900Mi' }),
      consumer('greatly', Gi),
    ];
    const ballast = consumer('critical', 9 * Gi, { priority: 2_000_000_000 });
    const order = [];
    for (let name = victimAmong([...consumers, ballast]); name; name = victimAmong([...consumers, ballast])) {
      order.push(name);
      consumers.splice(
        consumers.findIndex((each) => each.pod.metadata.name === name),
        1,
      );
    }
    expect(order).toEqual(['greatly', 'slightly', 'important', 'within']);
  });

  test('where other programs hold the memory, small pods and those within their requests stay', () => {
    expect(victimAmong([consumer('small', 20 * Mi), consumer('honest', Gi, { request: '1Gi' })])).toBeUndefined();
  });

  test('of two nodes on one machine, the one with the heavier pod acts first', () => {
    const [heavy, light] = [[consumer('heavy', 6 * Gi)], [consumer('light', 200 * Mi)]];
    expect([victimAmong(heavy, 1000), victimAmong(light, 1000)]).toEqual(['heavy', undefined]);
    expect(victimAmong(light, 15_000)).toBe('light');
  });

  test('a runaway is the pod that has just written more than is left, not the largest', () => {
    const [large, busy] = [consumer('large', 90 * Gi), consumer('busy', Gi, { growth: 400 * Mi })];
    const wild = consumer('wild', Gi, { growth: Gi, priority: 100 });
    expect(findRunaway('ephemeral-storage', laptopDisk, [large, busy])).toBeUndefined();
    expect(findRunaway('ephemeral-storage', laptopDisk, [large, busy, wild])).toBe(wild);
  });

  test("the message is the kubelet's", () => {
    expect(evictionMessage('memory', 100 * Mi, 50 * Mi, consumer('a', Gi, { request: '1Mi' }))).toBe(
      'The node was low on resource: memory. Threshold quantity: 100Mi, available: 50Mi. ' +
        'Container main was using 1Gi, request is 1Mi, has larger consumption of memory. ',
    );
  });

  test('a condition outlasts its shortage by the transition period', () => {
    const conditions = new PressureConditions(30_000);
    const changes = [conditions.observe(['inodes'], 0), conditions.observe([], 30_000)];
    expect([changes, conditions.current]).toEqual([[true, false], ['DiskPressure']]);
    expect([conditions.observe([], 30_001), conditions.current]).toEqual([true, []]);
  });

  test.each([
    [['MemoryPressure'], pod(), 'Evicted'],
    [['MemoryPressure'], consumer('a', 0, { request: '1Mi' }).pod, undefined],
    [['MemoryPressure'], pod({ tolerations: [{ operator: 'Exists' }] }), undefined],
    [['DiskPressure'], pod({ tolerations: [{ operator: 'Exists' }] }), 'Evicted'],
    [['PIDPressure'], pod({ priority: 2_000_000_000 }), undefined],
  ])('admission under %s, case %#', (pressures, subject, reason) => {
    expect(rejectionUnder(pressures, subject)?.reason).toBe(reason);
  });
});

describe('storage limits', () => {
  const limited = (name: string) => container(name, { resources: { limits: { 'ephemeral-storage': '10Mi' } } });
  const volumes = [
    { name: 'disk', emptyDir: { sizeLimit: '15Mi' } },
    { name: 'memory', emptyDir: { medium: 'Memory', sizeLimit: '1Mi' } },
  ];

  test.each([
    [15, 5, undefined],
    [16, 0, 'Usage of EmptyDir volume "disk" exceeds the limit "15Mi". '],
    [15, 6, 'Pod ephemeral local storage usage exceeds the total limit of containers 20Mi. '],
    [0, 11, 'Container a exceeded its local ephemeral storage limit "10Mi". '],
  ])('%iMi in a volume and %iMi in a container', (inVolume, inContainer, message) => {
    const usage = { emptyDirs: new Map([['disk', inVolume * Mi]]), containers: new Map([['a', inContainer * Mi]]) };
    const limits = storageLimits(pod({ volumes, containers: [limited('a'), limited('b')] }));
    expect(limits.find(({ bytes, usedBy }) => usedBy(usage) > bytes)?.message).toBe(message);
  });
});
