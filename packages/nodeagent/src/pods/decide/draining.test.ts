import { INGRESS_PROXY } from '@coracle/api';
import { cacheOf } from '@coracle/client';
import { expect, test } from 'vitest';
import { drainingTime } from './draining.ts';

test.for([
  [{}, 2000],
  [{ hasProxy: false }, 0],
  [{ selector: {} }, 0],
  [{ selector: { app: 'other' } }, 0],
  [{ ready: 'False' }, 0],
  [{ isDeleted: false }, 0],
  [{ grace: 5 }, 0],
])('a pod that may be behind an Ingress, but for %j, waits %d ms for its signal', ([given, milliseconds]) => {
  const { hasProxy = true, selector = { app: 'web' }, ready = 'True', isDeleted = true, grace = 30 } = given;
  const deletionTimestamp = isDeleted ? '2020-01-01T00:00:00Z' : undefined;
  const pod = {
    metadata: { namespace: 'shop', labels: { app: 'web' }, deletionTimestamp },
    status: { conditions: [{ type: 'Ready', status: ready }] },
  };
  const services = [
    { metadata: { namespace: 'shop', name: 'web', resourceVersion: '1' }, spec: { selector } },
    ...(hasProxy ? [{ metadata: { ...INGRESS_PROXY, resourceVersion: '2' }, spec: {} }] : []),
  ];
  expect(drainingTime(pod, grace, cacheOf(services))).toBe(milliseconds);
});
