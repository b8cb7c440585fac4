import { once } from 'node:events';
import { expect } from 'vitest';
import { clusterTest, eventually, fetchPage, start } from '../support/index.ts';

const test = clusterTest({ nodes: 1, images: [] });

test('the example operator serves a page from a real container, and follows a change to it', async ({
  cluster,
  kubectl,
  onTestFinished,
}) => {
  await kubectl('apply -f examples/operator/crd.yaml');
  const operator = start(process.execPath, ['--import=tsx', 'examples/operator/main.ts'], {
    env: { KUBECONFIG: cluster.kubeconfig },
  });
  onTestFinished(() => void operator.kill('SIGKILL'));
  await eventually(() => kubectl('apply -f examples/operator/website.yaml'));
  const page = async () => fetchPage(await kubectl('get website greeting -o jsonpath={.status.url}'));
  await eventually(async () => expect(await page()).toBe('<h1>Hello from an operator</h1>'));

  await kubectl(['patch', 'website', 'greeting', '--type=merge', '-p', '{"spec": {"html": "Changed"}}']);
  await eventually(async () => expect(await page()).toBe('Changed'));

  operator.kill('SIGTERM');
  expect(await once(operator, 'exit')).toEqual([0, null]);
});
