import { delimiter, dirname, join } from 'node:path';
import { installationRoot } from '@coracle/cluster';
import type { Diagnosis } from '@coracle/journey';
import type { TestCluster } from '../support/index.ts';
import { upstreamProgram } from '../support/upstream.ts';

export function pathWithKubectl(): string {
  const kubectl = upstreamProgram('kubectl');
  return [...(kubectl ? [dirname(kubectl)] : []), process.env.PATH].join(delimiter);
}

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
