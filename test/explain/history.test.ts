import type { ObjectHistory, Trace } from '@coracle/api';
import { clusterTest, eventually } from '../support/index.ts';

const test = clusterTest({ simulatedNodes: 1 });

test("an autoscaler's scaling does not hide the user's own change, and their fight is pointed out", async ({
  cluster,
  namespace,
  kubectl,
  expect,
}) => {
  const coracle = async (...words: string[]) =>
    (await cluster.coracle.attempt([...words, '-n', namespace, '--kubeconfig', cluster.kubeconfig])).stdout;
  const scaledUp = () =>
    eventually(async () => expect(await kubectl('get deploy web -o jsonpath={.spec.replicas}')).toBe('2'));
  await kubectl('create deployment web --image=nginx:1.27');
  await kubectl('set image deployment/web nginx=nginx:1.28');
  await kubectl('autoscale deployment web --min=2 --max=2');
  await scaledUp();

  const { changes }: ObjectHistory = JSON.parse(await coracle('history', 'deploy/web', '--json'));
  const own = changes.find(({ manager }) => manager === 'kubectl-set');
  const image = 'spec.template.spec.containers[nginx].image';
  expect(own?.fields).toEqual([{ path: image, action: 'changed', from: '"nginx:1.27"', to: '"nginx:1.28"' }]);
  expect(await coracle('trace', 'deploy/web')).toContain(`--change ${own?.id}`);
  const earlier: Trace = JSON.parse(await coracle('trace', 'deploy/web', '--json', '--change', own?.id ?? ''));
  expect(earlier.changes[0]).toMatchObject({ id: own?.id, summary: `changed ${image}` });
  expect(earlier.changes.map(({ kind }) => kind)).toContain('Pod');

  await kubectl('scale deployment web --replicas=1');
  await scaledUp();
  await kubectl('scale deployment web --replicas=1');
  const text = await coracle('history', 'deployment', 'web');
  expect(text).toContain(`    ${image}: "nginx:1.27" → "nginx:1.28"`);
  expect(text).toMatch(/controller-manager {2}scaled from 1 to 2 {2}← horizontalpodautoscaler\/web/);
  expect(text).toMatch(/coracle-admin \(kubectl\).* keep undoing each other over spec\.replicas/);
});

test("a Secret's history names keys, and no value", async ({ cluster, namespace, kubectl, expect }) => {
  await kubectl('create secret generic key --from-literal=password=first-value');
  await kubectl('patch secret key -p {"stringData":{"password":"second-value"}}');
  await kubectl('delete secret key');
  const { stdout } = await cluster.coracle.attempt([
    'history',
    'secret/key',
    '-n',
    namespace,
    '--kubeconfig',
    cluster.kubeconfig,
  ]);
  expect(stdout).toMatch(/created\n.*\n {4}data\.password: changed\n.*deleted/);
  for (const value of ['first-value', 'second-value'])
    expect(stdout).not.toMatch(new RegExp(`${value}|${btoa(value)}`));
});
