// `coracle/vitest`. It is an entry of its own, so that `coracle/testing` works without vitest.
import { isDeepStrictEqual } from 'node:util';
import type { Client, Environment } from '@coracle/client';
import { beforeEach, type TestAPI, test } from 'vitest';
import { type StartOptions, startCluster, type TestCluster } from './index.ts';

export interface ClusterFixtures {
  /** In the state that it had just after its start. */
  cluster: TestCluster;
  /** The administrator's. Its requests end with the test. */
  client: Client;
  /** For an operator, which `cluster.settled()` then waits for. It ends with the test. */
  environment: Environment;
}

const SETUP_TIMEOUT_MS = 600_000;

/** This worker's cluster. */
let present: { options: StartOptions; cluster: TestCluster } | undefined;

async function stopCluster(): Promise<void> {
  const stopping = present?.cluster.stop();
  present = undefined;
  await stopping;
}

/** The reset comes before a test and not after one, when whatever the last test started has surely been stopped. */
async function freshCluster(options: StartOptions): Promise<TestCluster> {
  if (present && isDeepStrictEqual(present.options, options)) {
    try {
      await present.cluster.reset();
      return present.cluster;
    } catch (error) {
      // One test that has wrecked the cluster must not fail all that follow.
      console.warn('The cluster cannot be reset, so a new one is started.', error);
    }
  }
  await stopCluster();
  present = { options, cluster: await startCluster(options) };
  return present.cluster;
}

/** A `test` whose tests share the worker's cluster, which is reset between them. A failure prints what is stuck. */
export function clusterTest(options: StartOptions = {}): TestAPI<ClusterFixtures> {
  // A fixture that a hook asks for is made within the hook's timeout, and leaves the test all of its own.
  beforeEach<ClusterFixtures>(({ cluster }) => void cluster, SETUP_TIMEOUT_MS);

  return test.extend<ClusterFixtures & { clusterLife: undefined }>({
    clusterLife: [
      // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern.
      async ({}, use) => {
        await use(undefined);
        await stopCluster();
      },
      { scope: 'worker', auto: true },
    ],
    async cluster({ task }, use) {
      if (task.concurrent)
        throw new Error('Tests that share a cluster cannot be concurrent. Put them in several files.');
      const cluster = await freshCluster(options);
      await use(cluster);
      if (task.result?.state === 'fail') console.error(await cluster.diagnose());
    },
    async environment({ cluster }, use) {
      const life = new AbortController();
      await use(cluster.environment(life));
      life.abort();
    },
    client: ({ environment: { client, signal } }, use) => use(client.with({ signal })),
  });
}
