import { expect, test } from 'vitest';
import { planStart } from './plan.ts';

const serverFor = (line: string) => planStart(line.split(' ')).server;

test("where a flag is absent, upstream's default holds", () => {
  expect(planStart([]).server).toMatchObject({
    'allow-privileged': 'false',
    'disable-admission-plugins': 'NodeRestriction',
    'max-requests-inflight': '600',
  });
  expect(serverFor('--enable-admission-plugins=NodeRestriction')['disable-admission-plugins']).toBe('');
});

test('a repeated list adds up, and of any other flag the last value wins', () => {
  const server = serverFor(
    '--authorization-mode=RBAC --authorization-mode=Node --service-cluster-ip-range=10.0.0.0/24 --service-cluster-ip-range=10.217.0.0/16',
  );
  expect(server).toMatchObject({ 'authorization-mode': 'RBAC,Node', 'service-cluster-ip-range': '10.217.0.0/16' });
});

test("Go's ways of writing a flag are read", () => {
  expect(serverFor('--allow_privileged --secure-port 7000  -v 5 --anonymous-auth=0 --client-ca-file=')).toEqual({
    ...planStart([]).server,
    'allow-privileged': 'true',
    'secure-port': '7000',
    'log-level': 'debug',
    'anonymous-auth': 'false',
  });
});

test.for([
  '--feature-gates=SidecarContainers=true,ImageVolume=false',
  '--runtime-config=batch/v1,api/alpha=false,resource.k8s.io/v1beta1=false,v1=true',
  '--insecure-port=0',
  '--profiling=False',
])('%s asks for what Coracle does anyway', (flag) => {
  expect(planStart([flag])).toEqual(planStart([]));
});

test.for([
  ['--feature-gates=ImageVolume=true', '--feature-gates: Coracle cannot honour ImageVolume=true'],
  ['--feature-gates=Sidecars=true', '--feature-gates: Sidecars is not a gate'],
  ['--feature-gates=WatchList', 'WatchList needs =true or =false'],
  ['--runtime-config=api/all=true', '--runtime-config: Coracle cannot honour api/all=true'],
  ['--runtime-config=batch/v1=false', 'batch/v1=false'],
  ['--runtime-config=resource.k8s.io/v1beta1', 'resource.k8s.io/v1beta1'],
  ['--insecure-port=8080', '--insecure-port: like Kubernetes'],
  ['--secure-port=0', '--secure-port cannot be 0'],
  ['--profiling', '--profiling: Coracle cannot honour true'],
  ['--event-ttl=1m', '--event-ttl: Events expire only'],
  ['--allow-privileged=yes', '--allow-privileged: "yes" is not true or false'],
  ['--cert-dir', '--cert-dir needs a value'],
  ['--constructor=1', '--constructor: Coracle cannot honour'],
  ['serve', '"serve" is not a flag'],
] as const)('%s is refused', ([flag, complaint]) => {
  expect(() => planStart([flag])).toThrow(complaint);
});

test('a suite can set the nodes itself, or do without the controllers', () => {
  const fromFolder = ['--controllers', '--simulated-nodes=1'];
  expect(planStart([...fromFolder, '--simulated-nodes=0']).controllers?.simulatedNodes).toBe(0);
  expect(planStart([...fromFolder, '--controllers=false']).controllers).toBeUndefined();
  expect(() => planStart([...fromFolder, '--simulated-nodes=101'])).toThrow('at most 100');
});
