// Each command is ended at its steps. Whatever it leaves running is given a write, which the next `up` must keep.
import { existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type DataFolder, down, requireConfig, up } from '@coracle/cluster';
import { expect } from 'vitest';
import { enterNode, initPid } from '../../packages/cluster/src/parts/nodes/namespaces.ts';
import {
  eventually,
  imageArchive,
  isLong,
  leftovers,
  processesOf,
  requireOrSkip,
  sideBySide,
  type Tool,
  commandTest as test,
  tool,
} from '../support/index.ts';
import { store, stored, upBare } from './folder.fixture.ts';

const signals = ['SIGHUP', 'SIGTERM', 'SIGKILL'];
const timeout = 600_000;
const withoutNodes = sideBySide(2, test);

const bare = { nodes: 0, without: ['scheduler', 'controller-manager'] } as const;
const preload = `--require=${JSON.stringify(join(import.meta.dirname, 'signal-at-step.cjs'))}`;

/** Each step costs two starts of a cluster. */
const strides = isLong ? { SIGKILL: 1, SIGTERM: 1 } : { SIGKILL: 2, SIGTERM: 3 };

/** Runs the command once for each step that is tried, or for SIGHUP, which it outlives, with a signal at every step. */
async function atEachStep(
  coracle: Tool,
  command: string,
  signal: string,
  check: (word: string, hasFinished: boolean) => Promise<void>,
) {
  for (let step = 1; ; step += strides[signal]) {
    const env = { NODE_OPTIONS: preload, SIGNAL: signal, STEP: signal === 'SIGHUP' ? 'every' : String(step) };
    const { code, stderr } = await coracle.attempt(command, { env });
    const wasSignalled = stderr.includes(`${signal} before`);
    if (step === 1) expect(wasSignalled, stderr).toBe(true);
    if (!wasSignalled || signal === 'SIGHUP') expect(code, stderr).toBe(0);
    await check(`${signal}-${step}`, code === 0).catch((cause) => {
      throw new Error(`at step ${step}:\n${stderr}`, { cause });
    });
    if (!wasSignalled || signal === 'SIGHUP') return;
  }
}

/** Returns the word if an API server is left at the cluster's port, once that has acknowledged it. */
function storeIfServing(folder: DataFolder, word: string): Promise<string[]> {
  return eventually(async () => {
    const port = folder.holdsCluster() && requireConfig(folder).ports.apiserver;
    const running = processesOf(folder).join('\n');
    if (!running.includes(`--secure-port=${port}`) || !running.includes('--data-dir')) return [];
    // The API server is started before its keys are made, and without them it serves nobody.
    const keys = running.match(/(?<=\/pki\/)\S+\.(crt|key)\b/g) ?? [];
    if (!keys.every((name) => existsSync(folder.path('pki', name)))) return [];
    expect(await store(folder, word)).toBe(true);
    return [word];
  });
}

withoutNodes.for(signals)(
  '%s at any step of the first up loses no write and no process',
  { timeout },
  (signal, { coracle, folder }) =>
    atEachStep(coracle, upBare, signal, async (word) => {
      const acknowledged = await storeIfServing(folder, word);
      await up(folder, bare);
      expect(await stored(folder)).toEqual(acknowledged);
      await down(folder, { purge: true });
      expect(processesOf(folder)).toEqual([]);
    }),
);

withoutNodes.for(signals)(
  '%s at any step of a restore leaves one whole state, with every later write',
  { timeout },
  async (signal, { coracle, folder, scratch, skip }) => {
    requireOrSkip({ skip }, 'etcdctl');
    const file = join(scratch, 'snapshot');
    await up(folder, bare);
    await store(folder, 'saved');
    await coracle(`snapshot save ${file}`);
    await store(folder, 'unsaved');
    let earlier = await stored(folder);
    await atEachStep(coracle, `snapshot restore ${file}`, signal, async (word, hasFinished) => {
      const acknowledged = await storeIfServing(folder, word);
      await up(folder);
      const states = [['saved'], ...(hasFinished ? [] : [earlier])].map((state) => [...state, ...acknowledged].sort());
      expect(states).toContainEqual((await stored(folder)).sort());
      await store(folder, 'unsaved');
      earlier = await stored(folder);
    });
  },
);

// These two have nodes, and so go one at a time: a new cluster might take the addresses of one that is down.
test.for(signals)(
  '%s at any step of down leaves a cluster that starts again, and in the end nothing',
  { timeout },
  async (signal, { coracle, folder, skip }) => {
    requireOrSkip({ skip }, 'nodes');
    await up(folder, { ...bare, nodes: 1 });
    const acknowledged: string[] = [];
    await atEachStep(coracle, 'down', signal, async (word, hasFinished) => {
      if (hasFinished) expect(await leftovers(folder)).toEqual([]);
      acknowledged.push(...(await storeIfServing(folder, word)));
      await up(folder);
      expect((await stored(folder)).sort()).toEqual(acknowledged.sort());
    });
  },
);

test.for(signals)(
  '%s at any step of image load leaves a node that starts, and takes the image',
  { timeout },
  async (signal, { coracle, folder, skip }) => {
    requireOrSkip({ skip }, 'nodes');
    await up(folder, { ...bare, nodes: 1 });
    const load = `image load ${await imageArchive('busybox:1.36')}`;
    const [nsenter, ...enter] = enterNode(Number(initPid(folder, 'node-1')));
    const images = tool(nsenter, [...enter, 'ctr', '--namespace=k8s.io', 'images']);
    await atEachStep(coracle, load, signal, async (_, hasFinished) => {
      await up(folder);
      if (hasFinished) expect(await images('list --quiet')).toContain('busybox:1.36');
    });
  },
);

test('an etcd that was stopped before it had written its members begins again', async ({ folder }) => {
  const { config } = await up(folder, bare);
  await down(folder);
  writeFileSync(folder.path('cluster.json'), JSON.stringify({ ...config, initialized: false }));
  // A new log has three records, each after its length: a checksum, the member's id and an empty snapshot.
  const file = folder.path('etcd', 'etcd/member/wal/0000000000000000-0000000000000000.wal');
  const log = readFileSync(file);
  let end = 0;
  for (let record = 0; record < 3; record++) end += 8 + Math.ceil(log.readUInt32LE(end) / 8) * 8;
  truncateSync(file, end);
  rmSync(folder.path('etcd', 'etcd/member/snap/db'));

  await up(folder);
  expect(await store(folder, 'first')).toBe(true);
});
