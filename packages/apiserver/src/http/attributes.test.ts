import { expect, test } from 'vitest';
import { attributesOf } from './attributes.ts';

test.each([
  ['GET /api/v1/pods', { verb: 'list', group: '', resource: 'pods', namespace: '' }],
  ['GET /apis/apps/v1/namespaces/n/deployments?watch=1', { verb: 'watch', group: 'apps', namespace: 'n' }],
  ['GET /api/v1/watch/namespaces/n/pods/a', { verb: 'watch', resource: 'pods', name: 'a' }],
  ['GET /api/v1/namespaces/n/secrets?fieldSelector=metadata.name%3Da', { verb: 'list', name: 'a' }],
  ['GET /api/v1/namespaces/n/secrets?fieldSelector=metadata.name!%3Da', { verb: 'list', name: '' }],
  ['DELETE /api/v1/namespaces/n/secrets?fieldSelector=metadata.name%3Da', { verb: 'deletecollection', name: '' }],
  ['PUT /api/v1/namespaces/n/finalize', { resource: 'namespaces', name: 'n', namespace: 'n', subresource: 'finalize' }],
  ['GET /api/v1/namespaces/n/pods/a/proxy/b%20c/', { verb: 'get', subresource: 'proxy', subpath: '/b%20c/' }],
  ['GET /apis/rbac.authorization.k8s.io/v1/clusterroles/system%3Anode', { name: 'system:node' }],
  ['GET /apis/apps/v1/', { isResource: false, verb: 'get' }],
  ['POST /healthz', { isResource: false, verb: 'post' }],
])('%s', (line, expected) => {
  const [method = '', path = '', query] = line.split(/[ ?]/);
  expect(attributesOf(method, path, new URLSearchParams(query))).toMatchObject(expected);
});
