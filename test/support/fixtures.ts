import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Namespaces, ServiceAccounts } from '@coracle/api';
import type { Client } from '@coracle/client';
import { afterAll, type TestContext, test } from 'vitest';
import { type ClusterOptions, recentLogs, TestCluster } from './cluster.ts';
import type { Tool } from './commands.ts';
import { type Need, requireOrSkip } from './needs.ts';
import { until } from './waiting.ts';

interface ClusterFixtures {
  cluster: TestCluster;
  /** The administrator's. */
  client: Client;
  /** A new namespace for this test, which has its default service account. */
  namespace: string;
  /** The real kubectl, in that namespace. */
  kubectl: Tool;
}

/** `test` with `scratch`, a temporary folder. */
export const scratchTest = test.extend<{ scratch: string }>({
  // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern.
  async scratch({}, use) {
    const path = mkdtempSync(join(tmpdir(), 'coracle-scratch-'));
    await use(path);
    rmSync(path, { recursive: true, force: true });
  },
});

async function createNamespace({ client, local }: TestCluster): Promise<string> {
  const { metadata } = await client.create(Namespaces, { metadata: { generateName: 'test-' } });
  const account = { namespace: metadata.name, name: 'default' };
  const { without, flags } = local.config;
  const leavesAccountsOut = flags['controller-manager']?.some((flag) => flag.startsWith('--controllers'));
  if (without.includes('controller-manager') || leavesAccountsOut)
    await client.apply(ServiceAccounts, { metadata: account });
  else await until(() => client.find(ServiceAccounts, account));
  return metadata.name;
}

/**
 * A `test` whose tests share one cluster, which starts on first use and stops after the file or `describe` that
 * called this. `options` may be a function, for flags that name files or servers which must be made first.
 */
export function clusterTest(
  options: ClusterOptions | (() => Promise<ClusterOptions>) = {},
  needs: readonly Need[] = [],
) {
  let starting: Promise<TestCluster> | undefined;
  const start = async () => TestCluster.start(typeof options === 'function' ? await options() : options);
  // A failure to start has already failed the tests.
  afterAll(() =>
    starting?.then(
      (cluster) => cluster.stop(),
      () => {},
    ),
  );

  return scratchTest.extend<ClusterFixtures>({
    async cluster({ skip, task }, use) {
      requireOrSkip({ skip }, 'etcd', ...('nodes' in options && options.nodes ? ['nodes'] : []), ...needs);
      starting ??= start();
      const cluster = await starting;
      await use(cluster);
      if (task.result?.state === 'fail') console.error(`Logs after "${task.name}":\n${recentLogs(cluster.folder)}`);
    },
    client: ({ cluster }, use) => use(cluster.client),
    namespace: async ({ cluster }, use) => use(await createNamespace(cluster)),
    async kubectl(
      { cluster, namespace, skip }: TestContext & Omit<ClusterFixtures, 'kubectl'>,
      use: (kubectl: Tool) => Promise<void>,
    ) {
      requireOrSkip({ skip }, 'kubectl');
      await use(cluster.kubectl(namespace));
    },
  });
}
