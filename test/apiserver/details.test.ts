// Small things that Kubernetes' own tests, and so some clients, rely on.
import { Services } from '@coracle/api';
import { expect } from 'vitest';
import { clusterTest } from '../support/index.ts';

const test = clusterTest({ without: ['controller-manager', 'scheduler'] });

test('a timeout must be a duration', async ({ client }) => {
  await expect(client.request('GET', '/version?timeout=foo')).rejects.toMatchObject({
    code: 400,
    message: expect.stringContaining('invalid timeout specified in the request URL'),
  });
  for (const timeout of ['0', '0s', '-1s', '1.5h', ''])
    expect(await client.request('GET', `/version?timeout=${timeout}`)).toHaveProperty('major', '1');
});

test('a review cannot be had as a table', async ({ client }) => {
  const table = 'application/json;as=Table;v=v1;g=meta.k8s.io';
  const review = (accept: string) =>
    client.request('POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews', { body: {}, accept });
  await expect(review(table)).rejects.toMatchObject({ code: 406 });
  expect(await review(`${table},application/json`)).toHaveProperty('kind', 'SelfSubjectReview');
});

test("a manager's fields are in order, with numbers by their value", async ({ client, namespace }) => {
  const ports = [443, 80].map((port) => ({ port, name: `at-${port}` }));
  const { metadata } = await client.apply(Services, {
    metadata: { namespace, name: 'a', labels: { b: '', a: '' } },
    spec: { ports },
  });
  const port = (number) => `"k:{\\"port\\":${number},\\"protocol\\":\\"TCP\\"}":{".":{},"f:name":{},"f:port":{}}`;
  expect(JSON.stringify(metadata.managedFields[0].fieldsV1)).toBe(
    `{"f:metadata":{"f:labels":{"f:a":{},"f:b":{}}},"f:spec":{"f:ports":{${port(80)},${port(443)}}}}`,
  );
});
