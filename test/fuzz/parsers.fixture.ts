import { cloneJson, parseCidr, parseDuration, parseFieldSelector, parseSelector, Quantity } from '@coracle/api';
import { parseSchedule } from '../../packages/api/src/values/schedule.ts';
import { parseTokenFile } from '../../packages/apiserver/src/core/authentication/token-file.ts';
import { parseTarget } from '../../packages/apiserver/src/core/http/target.ts';
import { parseAccept } from '../../packages/apiserver/src/core/request/accept.ts';
import { parseSettings } from '../../packages/apiserver/src/core/settings/settings.ts';
import { readEncryptionConfig } from '../../packages/apiserver/src/core/storage/format/encryption-config.ts';
import { decodeValue } from '../../packages/apiserver/src/core/storage/format/format.ts';
import { readPolicy } from '../../packages/apiserver/src/features/audit/policy.ts';
import { parseJsonPath } from '../../packages/apiserver/src/features/custom-resources/schema/json-path.ts';
import { parseManifests } from '../../packages/client/src/manifests.ts';
import { parseRoutes } from '../../packages/cluster/src/parts/network/routes.ts';
import { parseIndexes } from '../../packages/controller-manager/src/workloads/job/indexes.ts';
import { credentialsFor, parsePullSecret } from '../../packages/nodeagent/src/images/credentials.ts';
import { Variables } from '../../packages/nodeagent/src/spec/variables.ts';
import { parseResolvConf } from '../../packages/nodeagent/src/system/resolv-conf.ts';
import { applyConfiguration } from '../../packages/schema/src/apply/managed-fields.ts';
import { decodeBody } from '../../packages/schema/src/decode/body.ts';
import { parseJsonText } from '../../packages/schema/src/decode/json.ts';
import { parseYamlText } from '../../packages/schema/src/decode/yaml.ts';
import { parsePatch } from '../../packages/schema/src/patch/patch.ts';
import { unhurried } from '../../packages/schema/src/shape/arbitrary.fixture.ts';
import { shapeOf } from '../../packages/schema/src/shape/shape.ts';

export interface Parser {
  /** Correct texts, to be damaged. */
  samples: string[];
  /** Reads a text, and uses what it has read. */
  parse(text: string): unknown;
}

const shape = shapeOf('v1', 'Pod');
const options = { warn() {}, pace: unhurried };
const container = {
  name: 'c',
  env: [{ name: 'A', value: '1' }],
  ports: [{ containerPort: 80 }],
  resources: { limits: { cpu: '1' } },
};
const pod = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'a', labels: { a: 'b' }, finalizers: ['a/b'], creationTimestamp: '2030-01-01T00:00:00Z' },
  spec: { containers: [container], activeDeadlineSeconds: 1 },
};
const json = JSON.stringify(pod);
const yaml = `apiVersion: v1
kind: Pod
metadata:
  name: "a"
  labels: &labels {a: b, ? c : 'd'}
  annotations:
    <<: [*labels]
    text: |-
      one
spec: # a comment
  containers:
  - name: !!str c
    ports: [{containerPort: 0x50}]
`;

const patching = (type: string, ...patches: object[]): Parser => ({
  samples: patches.map((patch) => JSON.stringify(patch)),
  async parse(text) {
    const patch = await parsePatch(Buffer.from(text), `application/${type}`, shape, options);
    if (patch.type === 'classic') return patch.applyTo(cloneJson(pod));
    const writer = { shape, apiVersion: 'v1', manager: 'm', subresource: '', ignored: ['status'], force: false };
    return applyConfiguration(patch.configuration, cloneJson(pod), writer, unhurried);
  },
});

/** What the API server reads from anyone. It refuses with a status below 500. */
export const requestParsers: Record<string, Parser> = {
  JSON: { samples: [json, '{"a":[9007199254740993,"\\"",1.5e3],"a":null}'], parse: parseJsonText },
  YAML: { samples: [yaml, json], parse: parseYamlText },
  'an object': { samples: [json], parse: (text) => decodeBody(Buffer.from(text), undefined, shape, options) },
  'a JSON Patch': patching('json-patch+json', [
    { op: 'test', path: '/metadata/name', value: 'a' },
    { op: 'copy', from: '/spec/containers/0', path: '/spec/containers/-' },
    { op: 'move', from: '/metadata/labels', path: '/metadata/annotations' },
    { op: 'remove', path: '/spec/containers/-1' },
  ]),
  'a merge patch': patching('merge-patch+json', { metadata: { labels: { a: null } } }, pod),
  'a strategic merge patch': patching('strategic-merge-patch+json', pod, {
    metadata: { '$deleteFromPrimitiveList/finalizers': ['a/b'], labels: { $patch: 'replace' } },
    spec: {
      '$setElementOrder/containers': [{ name: 'c' }],
      containers: [{ name: 'c', $retainKeys: ['name', 'env'], env: [{ name: 'A', $patch: 'delete' }] }],
    },
  }),
  'an apply configuration': patching('apply-patch+yaml', pod),
  'a URL': {
    samples: ['/apis/apps/v1/watch/namespaces/a/deployments/b/scale?fieldSelector=metadata.name%3Db&watch=1'],
    parse: (text) => parseTarget('GET', text),
  },
  'a label selector': { samples: ['a=b,c.d/e notin (f,g),!h,i>1'], parse: parseSelector },
  'a field selector': { samples: ['metadata.name=a\\,b,spec.nodeName!=c'], parse: parseFieldSelector },
  'an Accept header': { samples: ['application/json;as=Table;v=v1;q=0.9, */*'], parse: parseAccept },
};

export const otherParsers: Record<string, Parser> = {
  'a quantity': { samples: ['1.5Gi', '-100m', '12e-3'], parse: (text) => Quantity.parse(text).toString() },
  'a duration': { samples: ['1h30m', '0.5s'], parse: parseDuration },
  'an address range': { samples: ['10.96.0.0/16'], parse: parseCidr },
  'a JSONPath': {
    samples: [`.spec.containers[?(@.name=="c")].env[0:1]['name']`, '..labels.*'],
    parse: (text) => parseJsonPath(text)?.(pod),
  },
  'a token file': { samples: ['secret,ann,1,"a,b"\r\n# none\nother,bo,2'], parse: parseTokenFile },
  'an encryption configuration': {
    samples: [
      `apiVersion: apiserver.config.k8s.io/v1
kind: EncryptionConfiguration
resources:
- resources: [secrets]
  providers:
  - aesgcm: {keys: [{name: a, secret: ${Buffer.alloc(32).toString('base64')}}]}
  - identity: {}
`,
    ],
    parse: async (text) => readEncryptionConfig(await parseSettings(text)),
  },
  'an audit policy': {
    samples: ['{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{level: None, resources: [{resources: [pods]}]}]}'],
    parse: async (text) => readPolicy(await parseSettings(text)),
  },
  'a stored value': { samples: [`[1,0,1,"ann",""]\n${json}`], parse: (text) => decodeValue('key', Buffer.from(text)) },
  'a manifest': {
    samples: [`${yaml}---\n${yaml}`, `${json}\n${json}`, `{"kind":"PodList","apiVersion":"v1","items":[${json}]}`],
    parse: (text) => parseManifests(text, 'file'),
  },
  'a schedule': {
    samples: ['*/5 1-3,7 ? JAN mon', '@every 1h', '@daily'],
    parse: async (text) => (await parseSchedule(text, 'UTC'))(0),
  },
  'a routing table': { samples: ['Iface Destination\neth0 0000000A 0 0 0 0 0 0000FFFF'], parse: parseRoutes },
  "a Job's indexes": { samples: ['1,3-5,70-90'], parse: (text) => parseIndexes(text, 1000) },
  'a pull secret': {
    samples: ['{"auths":{"https://*.example.com/v2/":{"auth":"YTpi","username":"a"}}}'],
    parse: (text) => {
      const all = new Map([['.dockerconfigjson', Buffer.from(text)]]);
      return credentialsFor('a.example.com/b', parsePullSecret({ all }));
    },
  },
  'resolv.conf': { samples: ['nameserver 10.0.0.1 # one\nsearch a. b\noptions ndots:5'], parse: parseResolvConf },
  "a container's variables": { samples: ['$(A)$$(B)$(C'], parse: (text) => new Variables().expand(text) },
};
