import { expect, test } from 'vitest';
import { canonicalUrl, parseTarget } from './target.ts';

function parse(line: string) {
  const [method = '', url = ''] = line.split(' ');
  return parseTarget(method, url);
}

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
  ['GET /%61pi/v1/%6Eamespaces/n/%73tatus', { resource: 'namespaces', namespace: 'n', subresource: 'status' }],
  ['GET /api/v1/namespaces//pods', { verb: 'list', resource: 'pods', namespace: '' }],
  ['GET /api/v1/namespaces/n/pods/a/proxy//b%2Fc', { subpath: '//b%2Fc' }],
  ['GET /apis/example.com/v1/namespaces/n', { resource: 'namespaces', name: 'n', namespace: '' }],
])('%s', (line, attributes) => {
  expect(parse(line)).toMatchObject({ attributes, fault: undefined });
});

test.each([
  ['GET https://host/api/v1/pods', 400],
  ['GET /api/v1/nodes/a%zz', 400],
  ['GET /api/v1/nodes/a%2Fproxy', 400],
  ['GET /openapi/v3/apis/example.com/v1/../../../../apis/example.com/v1/things', 400],
  ['GET /apis/example.com/v1/namespaces/n/things/a/b/%2e%2e%2f..%5Cc', 400],
  ['GET //api/v1/pods', 404],
  ['GET /apis//v1/pods', 404],
  ['GET /api/v1/nodes//proxy', 404],
  ['GET /api/v1/watch/nodes/a/proxy/pods', 404],
  ['DELETE /api/v1/watch/nodes/a', 405],
])('%s is served to nobody', (line, code) => {
  expect(parse(line).fault?.code).toBe(code);
});

test('another server is sent the URL as it was understood here', () => {
  expect(canonicalUrl(parse('GET /apis/g/v1/%74hings/a:b#c/?fieldSelector=a%3Db;c&d=%zz'))).toBe(
    '/apis/g/v1/things/a:b%23c/?fieldSelector=a%3Db%3Bc&d=%25zz',
  );
});
