// What a dev container or a CI job looks like from the inside.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { vacateRootCgroup } from '../../packages/cluster/src/parts/nodes/container-cgroup.ts';
import {
  coracleEntry,
  imageArchive,
  requireOrSkip,
  skipForLackOf,
  scratchTest as test,
  tool,
} from '../support/index.ts';

const onOverlay = `set -e
mount -t tmpfs -o size=1g tmpfs "$1" && cd "$1" && mkdir lower upper work merged
mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay merged
export CORACLE_DIR=$1/merged/data KUBECONFIG=$1/merged/data/kubeconfig
node=$2 coracle=$3
trap '"$node" "$coracle" down --purge >&2' EXIT
"$node" "$coracle" up --nodes 1 >&2
"$node" "$coracle" image load "$4" >&2
kubectl --cache-dir= run hello --image=busybox:1.36 --restart=Never -- echo hello from overlayfs >&2
kubectl --cache-dir= wait pod/hello --for=jsonpath={.status.phase}=Succeeded --timeout=60s >&2 ||
  kubectl --cache-dir= describe pod hello >&2
kubectl --cache-dir= logs hello`;

test('a pod runs from a data folder on overlayfs', async ({ scratch, skip }) => {
  requireOrSkip({ skip }, 'nodes', 'kubectl');
  const words = [scratch, process.execPath, coracleEntry, await imageArchive('busybox:1.36')];
  expect(await tool('unshare')(['--mount', 'sh', '-c', onOverlay, 'sh', ...words])).toContain('hello from overlayfs');
});

test("the processes in a container's root cgroup move down, so that it can pass its controllers on", async ({
  skip,
  onTestFinished,
}) => {
  requireOrSkip({ skip }, 'root');
  const mount = /^\S+ (\S+) cgroup2 /m.exec(readFileSync('/proc/mounts', 'utf8'))?.[1];
  const root = mkdtempSync(join(mount ?? skipForLackOf({ skip }, 'cgroup v2'), 'coracle-test-'));
  const read = (file: string) => readFileSync(join(root, file), 'utf8').trim();
  const resident = spawn('sleep', ['100']);
  onTestFinished(async () => {
    resident.kill();
    await once(resident, 'exit');
    for (const cgroup of [join(root, 'init'), root].filter(existsSync)) rmdirSync(cgroup);
  });
  writeFileSync(join(root, 'cgroup.procs'), `${resident.pid}`);

  await vacateRootCgroup(root);
  expect([read('cgroup.procs'), read('init/cgroup.procs')]).toEqual(['', `${resident.pid}`]);
  expect(read('cgroup.subtree_control')).toBe(read('cgroup.controllers'));
});
