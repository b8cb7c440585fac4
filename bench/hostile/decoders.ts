import protobuf from 'protobufjs/minimal.js';
import { filled, type HostileCase, mapOf, maxBodyBytes, nameOf, times } from '../hostile-case.ts';

const configMaps = '/api/v1/namespaces/default/configmaps';
const revisions = '/apis/apps/v1/namespaces/default/controllerrevisions';

const post = (type: string, body: string | Buffer | object, path = configMaps) => ({
  method: 'POST',
  path,
  body,
  headers: { 'content-type': `application/${type}` },
});

/** A ControllerRevision stores any JSON, as a custom resource may. */
const freeForm = (data: string) => post('json', `{"metadata":{"name":"a"},"revision":1,"data":${data}}`, revisions);

const field = (number: number, ...parts: (Buffer | string)[]) => {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const tag = (number << 3) | 2;
  return Buffer.from(protobuf.Writer.create().uint32(tag).bytes(content).finish());
};
const repeated = (count: number, bytes: Buffer) => Buffer.alloc(count * bytes.length, bytes);
const message = (kind: string, ...fields: Buffer[]) => {
  const body = Buffer.concat([Buffer.from('k8s\0'), field(1, field(1, 'v1'), field(2, kind)), field(2, ...fields)]);
  return post('vnd.kubernetes.protobuf', body, `/api/v1/namespaces/default/${kind.toLowerCase()}s`);
};

const tooManyValues = { status: 400, message: /holds more than \d+ values/ };
const tooLargeToStore = { status: 413, message: /in storage/ };
const created = { status: 201 };

const json: HostileCase[] = [
  {
    name: 'JSON: a million empty objects',
    request: () => post('json', filled('{"a":[', '{},', '{}]}')),
    expected: tooManyValues,
  },
  {
    name: 'JSON: three million open brackets',
    request: () => post('json', filled('{"a":', '[', '')),
    expected: { status: 400, message: /levels deep/ },
  },
  {
    name: 'JSON: one map of 290,000 keys',
    request: () => post('json', { data: mapOf(290_000, () => 0) }),
    expected: { status: 400, message: /more than \d+ keys/ },
  },
  {
    name: 'JSON: three maps of 99,000 keys, with a duplicate',
    request: () => {
      const map = JSON.stringify(mapOf(99_000, () => 0));
      return freeForm(`{"a":${map},"b":${map},"c":${map},"d":0,"d":0}`);
    },
    expected: tooLargeToStore,
  },
  {
    name: 'JSON: 149,000 objects with a key of their own',
    request: () => freeForm(JSON.stringify({ a: times(149_000, (index) => ({ [nameOf(index)]: 0 })) })),
    expected: tooLargeToStore,
  },
  {
    name: 'JSON: 140,000 maps with the key "1023"',
    request: () => freeForm(`{"a":[${'{"1023":0},'.repeat(140_000)}0]}`),
    expected: tooManyValues,
  },
  {
    name: 'JSON: 170,000 integers of 64 bits',
    request: () => freeForm(`{"a":[${'9007199254740993,'.repeat(170_000)}0]}`),
    expected: tooLargeToStore,
  },
  {
    name: 'JSON: duplicates below 250 long keys',
    request: () =>
      freeForm(`${`{"${'k'.repeat(12_000)}":`.repeat(250)}{${'"a":0,'.repeat(999)}"a":0}${'}'.repeat(250)}`),
    expected: tooLargeToStore,
  },
  {
    name: 'JSON: 299,000 empty objects that are stored',
    request: () => freeForm(`{"a":[${'{},'.repeat(299_000)}{}]}`),
    expected: created,
  },
  {
    name: 'JSON: 30 of those at once, as dry runs',
    request: () => {
      const request = freeForm(`{"a":[${'{},'.repeat(299_000)}{}]}`.padEnd(maxBodyBytes - 100));
      return times(30, () => ({ ...request, path: `${revisions}?dryRun=All` }));
    },
    expected: created,
  },
];

const yaml: HostileCase[] = [
  {
    name: 'YAML: `a: [,,,`',
    request: () => post('yaml', `a: [${','.repeat(440_000)}]`),
    expected: { status: 400, message: /not valid YAML/ },
  },
  {
    name: 'YAML: the same as a review, which needs no rights',
    request: () => post('yaml', filled('a: [', ',', ']'), '/apis/authentication.k8s.io/v1/selfsubjectreviews'),
    expected: { status: 413, message: /limit is 8192/ },
  },
  {
    name: 'YAML: 30 at once of the longest that the main thread reads',
    request: () => times(30, () => post('yaml', `a: [${'a: ,'.repeat(498)}]`)),
    expected: { status: 422, message: /name or generateName is required/ },
  },
  {
    name: 'YAML: 149,000 pairs in a list',
    request: () => post('yaml', `a: [${'a: ,'.repeat(149_000)}]`),
    expected: { status: 422, message: /name or generateName is required/ },
  },
  {
    name: 'YAML: a string of a million lines',
    request: () => post('yaml', filled('a: |\n', ' a\n', '')),
    expected: { status: 422, message: /name or generateName is required/ },
  },
  {
    name: 'YAML: a large map, merged 100,000 times',
    request: () => post('yaml', `a: &a ${JSON.stringify(mapOf(50_000, () => 0))}\nb: {<<: [${'*a,'.repeat(100_000)}]}`),
    expected: { status: 400, message: /more than 600000 keys and values/ },
  },
  {
    name: 'YAML: a ConfigMap of 68,000 keys that is stored',
    request: () =>
      post('yaml', `metadata: {name: a}\ndata:\n${times(68_000, (index) => `  ${nameOf(index)}: ""\n`).join('')}`),
    expected: created,
  },
  {
    name: 'YAML: 1.5 million values',
    request: () => post('yaml', filled('a: [', '0,', ']')),
    expected: { status: 400, message: /more than 600000 keys and values/ },
  },
  {
    name: 'YAML: an answer of 299,000 values, 200 levels down',
    request: () => {
      const request = freeForm(`${'{"a":'.repeat(200)}[${'{},'.repeat(299_000)}{}]${'}'.repeat(200)}`);
      return { ...request, headers: { ...request.headers, accept: 'application/yaml' } };
    },
    expected: created,
  },
  {
    name: 'YAML: an answer with a string of 450,000 lines, 23 levels down',
    request: () => {
      const request = freeForm(`${'{"a":'.repeat(22)}"${'a\\n'.repeat(450_000)}"${'}'.repeat(22)}`);
      return { ...request, headers: { ...request.headers, accept: 'application/yaml' } };
    },
    expected: created,
  },
];

const wire: HostileCase[] = [
  {
    name: 'Protobuf: 1.5 million empty containers',
    request: () => message('Pod', field(2, repeated(1_500_000, field(2)))),
    expected: tooManyValues,
  },
  {
    name: 'Protobuf: 140,000 containers of one field',
    request: () => message('Pod', field(2, repeated(140_000, field(2, field(1, 'a'))))),
    expected: tooLargeToStore,
  },
  {
    name: 'Protobuf: a million empty objects in embedded JSON',
    request: () => message('Pod', field(1, repeated(4, field(17, field(7, field(1, `[${'{},'.repeat(250_000)}0]`)))))),
    expected: tooManyValues,
  },
  {
    name: 'Protobuf: 30 at once of the longest that the main thread reads',
    request: () => times(30, () => message('Pod', field(2, repeated(4000, field(2, field(1)))))),
    expected: { status: 422, message: /is required/ },
  },
];

export const cases = [...json, ...yaml, ...wire];
