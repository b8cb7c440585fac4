// What ServiceCIDRs and IPAddresses do to the addresses of Services.
import { findCondition, IPAddresses, ServiceCIDRs, Services } from '@coracle/api';
import type { Client } from '@coracle/client';
import { up } from '@coracle/cluster';
import { refusal } from '../gates/gates.fixture.ts';
import { clusterTest, eventually, until } from '../support/index.ts';

const withRange = (range: string) => ({ apiserver: [`--service-cluster-ip-range=${range}`] });
const test = clusterTest({ without: ['scheduler'], flags: withRange('198.18.0.0/29') });

const addRange = (client: Client, name: string, ...cidrs: string[]) =>
  client.create(ServiceCIDRs, { metadata: { name }, spec: { cidrs } });
const addService = (client: Client, namespace: string, clusterIP?: string) =>
  client.create(Services, {
    metadata: { namespace, generateName: 'web-' },
    spec: { clusterIP, ports: [{ port: 80 }] },
  });
const reserve = (client: Client, name: string) =>
  client.create(IPAddresses, {
    metadata: { name },
    spec: { parentRef: { group: 'example.com', resource: 'gateways', name: 'edge' } },
  });
const readiness = (client: Client, name: string, status: string) =>
  until(async () =>
    [findCondition((await client.get(ServiceCIDRs, { name })).status.conditions, 'Ready')].find(
      (each) => each?.status === status,
    ),
  );

// It must come first, while no other test has added a range.
test("Services fill the flag's range and then a further one, and pass over what a user has reserved", async ({
  client,
  namespace,
  expect,
}) => {
  const take = async (count: number) => {
    const services = await Promise.all(Array.from({ length: count }, () => addService(client, namespace)));
    return services.map(({ spec }) => spec.clusterIP).sort();
  };
  await addRange(client, 'spare', '198.18.1.0/30');
  const { metadata } = await reserve(client, '198.18.0.4');
  expect(await take(4)).toEqual(['198.18.0.2', '198.18.0.3', '198.18.0.5', '198.18.0.6']);
  expect(await take(2)).toEqual(['198.18.1.1', '198.18.1.2']);
  expect((await refusal(take(1))).message).toContain('range is full');
  expect((await refusal(addService(client, namespace, metadata.name))).message).toContain('already allocated');
  await client.delete(IPAddresses, metadata);
  expect(await take(1)).toEqual([metadata.name]);
});

test.concurrent("a cluster IP's IPAddress names its Service, comes back, passes to the next, and goes", async ({
  client,
  kubectl,
  namespace,
  expect,
}) => {
  const name = '198.18.2.7';
  const recordOf = ({ metadata }) =>
    until(async () =>
      [await client.get(IPAddresses, { name })].find(({ spec }) => spec.parentRef.name === metadata.name),
    );
  await addRange(client, namespace, '198.18.2.0/24');
  const first = await addService(client, namespace, name);
  const record = await recordOf(first);
  expect(record.metadata.labels).toEqual({
    'ipaddress.kubernetes.io/ip-family': 'IPv4',
    'ipaddress.kubernetes.io/managed-by': 'ipallocator.k8s.io',
  });
  expect((await kubectl(`get ipaddress ${name} --no-headers`)).split(/\s+/)).toEqual([
    name,
    `services/${namespace}/${first.metadata.name}`,
  ]);

  await client.delete(IPAddresses, record.metadata);
  expect((await refusal(addService(client, namespace, name))).message).toContain('already allocated');
  expect((await recordOf(first)).metadata.uid).not.toBe(record.metadata.uid);

  await client.delete(Services, first.metadata);
  const second = await addService(client, namespace, name);
  const moved = client.patch(Services, second.metadata, {
    spec: { clusterIP: '203.0.113.9', clusterIPs: ['203.0.113.9'] },
  });
  expect((await refusal(moved)).message).toContain('may not change once set');
  await recordOf(second);
  await client.patch(Services, second.metadata, { spec: { type: 'ExternalName', externalName: 'example.com' } });
  await until(async () => !(await client.find(IPAddresses, { name })));
});

test.concurrent('a deleted range gives out nothing, and stays while an address lies in it and in no other', async ({
  client,
  namespace,
  expect,
}) => {
  const ranges = { freed: '198.18.3.0/24', covered: '198.18.4.0/24', unused: '198.18.5.0/24' };
  const isGone = async (name: string) => !(await client.find(ServiceCIDRs, { name }));
  for (const [name, range] of Object.entries(ranges)) await addRange(client, name, range);
  const [service] = await Promise.all(
    ['198.18.3.7', '198.18.4.7'].map((address) => addService(client, namespace, address)),
  );
  for (const name of Object.keys(ranges)) {
    await readiness(client, name, 'True');
    await client.delete(ServiceCIDRs, { name });
  }
  expect(await readiness(client, 'freed', 'False')).toMatchObject({ reason: 'Terminating' });
  expect((await refusal(addService(client, namespace, '198.18.3.8'))).message).toContain('not in the valid range');

  // It was deleted last, so the others have had their chance to go.
  await until(() => isGone('unused'));
  for (const name of ['freed', 'covered'])
    expect((await client.get(ServiceCIDRs, { name })).metadata.finalizers).toEqual([
      'networking.k8s.io/service-cidr-finalizer',
    ]);
  await addRange(client, 'cover', '198.18.4.0/28');
  await until(() => isGone('covered'));
  await client.patch(Services, service.metadata, { metadata: { labels: { still: 'editable' } } });
  await client.delete(Services, service.metadata);
  await until(() => isGone('freed'));
});

test.concurrent('a range and a parent never change, and IPv6 is only stored', async ({ client, namespace, expect }) => {
  const warnings: string[] = [];
  const warned = client.with({ onWarning: (text) => warnings.push(text) });
  const { metadata } = await addRange(warned, namespace, '2001:db8::/112');
  expect(warnings).toEqual(['the IPv6 range 2001:db8::/112 is stored, but Coracle does not act on it']);
  expect(await readiness(client, namespace, 'False')).toMatchObject({ reason: 'NoIPv4Range' });

  const setRanges = (...cidrs: string[]) => client.patch(ServiceCIDRs, metadata, { spec: { cidrs } });
  expect((await refusal(setRanges('2001:db8::/111'))).message).toContain('spec.cidrs[0]');
  expect((await refusal(setRanges('2001:db8::/112', '198.18.6.1/24'))).message).toContain('bits set beyond');
  await setRanges('2001:db8::/112', '198.18.6.0/24');
  await readiness(client, namespace, 'True');
  expect((await refusal(setRanges('2001:db8::/112'))).message).toContain('immutable');

  const address = await reserve(client, '2001:db8::1');
  const moved = client.patch(IPAddresses, address.metadata, { spec: { parentRef: { name: 'other' } } });
  expect((await refusal(moved)).message).toContain('immutable');
  expect((await refusal(reserve(client, '2001:DB8::0:2'))).message).toContain('canonical form ("2001:db8::2")');
});

test('the range named kubernetes is made again, and follows the flag', async ({
  cluster,
  client,
  namespace,
  expect,
}) => {
  const name = 'kubernetes';
  await readiness(client, name, 'True');
  const { metadata, spec } = await client.subresource('GET', ServiceCIDRs, { name }, 'status');
  expect([spec.cidrs, metadata.finalizers]).toEqual([['198.18.0.0/29'], undefined]);
  expect((await until(() => client.find(IPAddresses, { name: '198.18.0.1' }))).spec.parentRef).toMatchObject({
    namespace: 'default',
    name,
  });
  await client.delete(ServiceCIDRs, metadata);
  expect((await until(() => client.find(ServiceCIDRs, { name }))).metadata.uid).not.toBe(metadata.uid);

  await up(cluster.folder, { flags: withRange('198.18.0.0/27') });
  await eventually(async () =>
    expect((await client.get(ServiceCIDRs, { name })).spec.cidrs).toEqual(['198.18.0.0/27']),
  );
  await addService(client, namespace, '198.18.0.20');
});
