import { expect, test } from 'vitest';
import { isBackground, parseCall } from './call.ts';

const callOf = (request: string) => parseCall(...(request.split(' ') as [string, string]));

test.for([
  ['GET /api/v1/pods?watch=True', 'watch pods'],
  ['GET /api/v1/watch/namespaces/a/pods', 'watch pods a'],
  ['GET /apis/apps/v1/deployments?watch=false', 'list deployments.apps'],
  ['GET /api/v1/namespaces/a', 'get namespaces a'],
  ['PUT /api/v1/namespaces/a/finalize', 'update namespaces a finalize'],
  ['PATCH /apis/example.com/v1/namespaces/a/sites/b/status', 'patch sites.example.com a b status'],
  ['DELETE /api/v1/namespaces/a/pods', 'deletecollection pods a'],
])('%s is %s', ([request, meaning]) => {
  const { verb, resource, namespace, name, subresource } = callOf(request);
  expect([verb, resource, namespace, name, subresource].filter(Boolean).join(' ')).toBe(meaning);
});

test.for([
  ['PUT /apis/coordination.k8s.io/v1/namespaces/a/leases/b', true],
  ['POST /api/v1/namespaces/a/events', true],
  ['POST /apis/events.k8s.io/v1/namespaces/a/events', true],
  ['POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews', true],
  ['POST /api/v1/namespaces/a/pods?dryRun=All', true],
  ['GET /apis/apps/v1', true],
  ['POST /apis/example.com/v1/namespaces/a/codereviews', false],
  ['POST /apis/example.com/v1/namespaces/a/events', false],
  ['POST /apis/rbac.authorization.k8s.io/v1/clusterroles', false],
] as const)('%s is in the background: %s', ([request, expected]) => {
  expect(isBackground(callOf(request))).toBe(expected);
});
