// Which cluster `apply`, `why`, `trace` and `ui` talk to.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { clusterTest, coracleTool } from '../support/index.ts';

const test = clusterTest();

const manifest = JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'chosen' } });

/** A kubeconfig for a port at which nothing listens. */
const kubeconfigOf = (name, current = name) =>
  JSON.stringify({
    'current-context': current,
    contexts: [{ name, context: { cluster: name } }],
    clusters: [{ name, cluster: { server: 'https://127.0.0.1:1' } }],
  });

const cases = [
  { when: 'kubectl has no kubeconfig', chosen: 'local' },
  { when: 'kubectl has no current context', home: kubeconfigOf('home', ''), chosen: 'local' },
  { when: 'kubectl has a current context', home: kubeconfigOf('home'), chosen: 'home' },
  { when: 'KUBECONFIG is set as well', home: kubeconfigOf('home'), variable: 'work', chosen: 'work' },
  { when: '--dir is typed', home: kubeconfigOf('home'), variable: 'work', typesDir: true, chosen: 'local' },
  { when: 'KUBECONFIG is mistyped', variable: 'wrok', error: 'there is no kubeconfig at' },
  { when: "kubectl's kubeconfig is damaged", home: '{{', error: 'cannot read the kubeconfig' },
];

test.for(cases)('with CORACLE_DIR set, when $when', async (each, { cluster, namespace, scratch, kubectl }) => {
  mkdirSync(join(scratch, '.kube'));
  if (each.home) writeFileSync(join(scratch, '.kube/config'), each.home);
  writeFileSync(join(scratch, 'work'), kubeconfigOf('work'));
  const { root } = cluster.folder;
  const env = { HOME: scratch, CORACLE_DIR: root, KUBECONFIG: each.variable && join(scratch, each.variable) };
  const args = ['apply', '-n', namespace, '-f', '-', ...(each.typesDir ? ['--dir', root] : [])];

  const { stdout, stderr } = await coracleTool().attempt(args, { env, input: manifest });

  if (each.error) expect(stderr).toContain(each.error);
  else expect(stdout).toContain(each.chosen === 'local' ? `in ${cluster.kubeconfig})` : `(context ${each.chosen} in`);
  const stored = await kubectl('get configmap chosen --ignore-not-found -o name');
  expect(stored).toBe(each.chosen === 'local' ? 'configmap/chosen' : '');
});
