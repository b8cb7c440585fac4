import { join } from 'node:path';
import { installationRoot } from '@coracle/cluster';
import type { Diagnosis } from '@coracle/journey';
import type { TestCluster } from '../support/index.ts';

export const example = (name: string): string => join(installationRoot(), 'examples', `${name}.yaml`);

/** `coracle why --json`, with its exit code. */
export async function askWhy(cluster: TestCluster, namespace: string, target: string, kubeconfig = cluster.kubeconfig) {
  const { code, stdout, stderr } = await cluster.coracle.attempt([
    'why',
    target,
    '-n',
    namespace,
    '--json',
    '--kubeconfig',
    kubeconfig,
  ]);
  return { code, stderr, ...(JSON.parse(stdout || '{}') as Diagnosis) };
}
