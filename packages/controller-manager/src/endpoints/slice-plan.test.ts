import type { EndpointSlice, Service } from '@coracle/api';
import { expect, test } from 'vitest';
import { pod, ready, stored, terminating } from '../objects.fixture.ts';
import { groupEndpoints } from './pod-endpoints.ts';
import { planSlices } from './slice-plan.ts';

const owner = stored<Service>('Service', 'web', {
  spec: { ports: [{ port: 80, protocol: 'TCP', targetPort: 'http' }] },
});

function plan(count: number, existing: EndpointSlice[], unready = -1) {
  const endpoints = Array.from({ length: count }, (_, index) => ({
    addresses: [`10.0.0.${index}`],
    conditions: { ready: index !== unready },
  }));
  return planSlices(
    { owner, manager: 'test', labels: {}, groups: count > 0 ? [{ ports: [{ port: 80 }], endpoints }] : [] },
    existing,
  );
}

test('slices hold 100 endpoints, one change rewrites one slice, and the last slice stays when empty', () => {
  const slices = plan(250, []).create.map((draft) => stored<EndpointSlice>('EndpointSlice', '', draft));
  expect(slices.map((slice) => slice.endpoints?.length)).toEqual([100, 100, 50]);
  expect(plan(250, slices)).toEqual({ create: [], update: [], remove: [] });
  expect(plan(250, slices, 120).update.map(({ metadata }) => metadata.uid)).toEqual([slices[1]?.metadata.uid]);
  expect(plan(0, slices)).toMatchObject({ create: [], update: [{ endpoints: [] }], remove: slices.slice(1) });
});

test('a named port is resolved for each pod, and a terminating pod serves but is not ready', () => {
  const listening = (containerPort: number) => ({
    spec: { containers: [{ ports: [{ name: 'http', protocol: 'TCP', containerPort }] }] },
    status: { podIP: '10.0.0.1' },
  });
  expect(
    groupEndpoints(owner, [
      pod('a', ready, listening(81)),
      pod('b', ready, terminating, listening(82)),
      pod('unplaced'),
    ]),
  ).toMatchObject([
    { ports: [{ port: 81 }], podEndpoints: [{ ready: true }] },
    { ports: [{ port: 82 }], podEndpoints: [{ ready: false, serving: true, terminating: true }] },
  ]);
});
