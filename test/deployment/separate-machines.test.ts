import { join, resolve } from 'node:path';
import { expect } from 'vitest';
import { removeCgroup } from '../../packages/cluster/src/parts/supervisor/cgroups.ts';
import {
  coracleTool,
  eventually,
  imageArchive,
  requireOrSkip,
  scratchTest as test,
  tool,
  until,
} from '../support/index.ts';
import { containersOf, expectIngressServed, expectTrafficAcrossNodes, readyWebPods } from './journey.fixture.ts';
import { Network } from './machines.fixture.ts';

const coracle = coracleTool();
const prefix = '198.18.7';
const hosts = { etcd: 5, apiserver: 10, 'controller-manager': 11, scheduler: 12, 'node-1': 21, 'node-2': 22 };
const at = (name) => `${prefix}.${hosts[name]}`;

test('components on six machines, started in the wrong order, run the journey and stop cleanly', {
  timeout: 300_000,
}, async ({ scratch, skip }) => {
  requireOrSkip({ skip }, 'nodes', 'etcd', 'kubectl');
  const pki = join(scratch, 'pki');
  const nodes = ['node-1', 'node-2'];
  await coracle([
    'certs',
    pki,
    `--apiserver=${at('apiserver')}`,
    `--etcd=${at('etcd')}`,
    ...nodes.map((name) => `--node=${name}=${at(name)}`),
  ]);
  await coracle(['image', 'built-in', join(scratch, 'built-in.tar')]);
  const kubectl = tool('kubectl', [], {
    KUBECONFIG: join(pki, 'admin/kubeconfig'),
    KUBECACHEDIR: join(scratch, 'cache'),
  });

  const cgroup = `/coracle-machines-${process.pid}`;
  const network = new Network(scratch, 'machines', prefix);
  const [machines, units] = [{}, {}];
  const startNode = (name) =>
    machines[name].startUnit('nodeagent', join(pki, 'nodes', name), { CORACLE_CGROUP_ROOT: `${cgroup}/${name}` });
  try {
    await network.connect();
    for (const [name, host] of Object.entries(hosts)) machines[name] = await network.addMachine(name, host);

    for (const name of nodes) units[name] = await startNode(name);
    // The controller manager is stopped after the API server, and must not lose its Lease in between.
    const longLease = { CORACLE_LEADER_ELECT_LEASE_DURATION: '120s' };
    for (const name of ['scheduler', 'controller-manager', 'apiserver'])
      units[name] = await machines[name].startUnit(name, join(pki, name), longLease);
    await until(() => units.scheduler.log().includes('waiting for the API server'));
    units.etcd = await machines.etcd.startUnit('etcd', join(pki, 'etcd'));
    for (const name of nodes) {
      machines[name].run.start(['containerd', '--log-level=fatal', '--config', resolve('deploy/containerd.toml')]);
      for (const archive of [join(scratch, 'built-in.tar'), await imageArchive('nginx:1.27')]) {
        await eventually(() => machines[name].run(['ctr', '--namespace=k8s.io', 'images', 'import', archive]));
      }
    }

    await eventually(() => kubectl('wait --for=condition=Ready nodes node-1 node-2'));
    await eventually(async () => expect(await kubectl('get nodes -o jsonpath={..taints}')).toBe(''));
    await kubectl('apply -f examples/web.yaml');
    await expectTrafficAcrossNodes(kubectl);

    const before = containersOf(await readyWebPods(kubectl));
    expect(await units['node-1'].stop()).toBe(0);
    units['node-1'] = await startNode('node-1');
    await eventually(() => kubectl('get --raw /api/v1/nodes/node-1/proxy/healthz'));
    await expectTrafficAcrossNodes(kubectl);
    expect(containersOf(await readyWebPods(kubectl))).toEqual(before);
    await expectIngressServed(kubectl);

    for (const name of ['scheduler', 'apiserver', 'controller-manager', ...nodes])
      expect([name, await units[name].stop()]).toEqual([name, 0]);
  } catch (error) {
    for (const [name, unit] of Object.entries(units)) console.error(`--- ${name}\n${unit.log().slice(-3000)}`);
    throw error;
  } finally {
    await network.remove();
    await removeCgroup(cgroup);
  }
});

test.for([
  ['scheduler --kubeconfg x', /unknown option '--kubeconfg'.*--kubeconfig/s],
  ['scheduler --kubeconfig /absent/file', /cannot read the kubeconfig \/absent\/file/],
  ['scheduler --health-address nowhere', /--health-address: \W+nowhere\W+ is not HOST:PORT/],
  ['scheduler --health-address 198.18.99.1:80', /cannot serve --health-address 198.18.99.1:80/],
  ['controller-manager --cluster-cidr 10.0.0.0/33', /--cluster-cidr: \W+10.0.0.0\/33\W+ is not an IPv4 range/],
  ['controller-manager --root-ca-file /absent/ca.crt', /--root-ca-file: .*\/absent\/ca.crt/],
  ['apiserver', /--[a-z-]+ \(or CORACLE_[A-Z_]+\) is required/],
  ['certs out --node Node_1', /--node.*a lower-case name and an IPv4 address/],
])('`coracle %s` fails with a message that names the mistake', async ([args, message]) => {
  const { code, stderr } = await coracle.attempt(args);
  expect(code).not.toBe(0);
  expect(stderr).toMatch(message);
});
