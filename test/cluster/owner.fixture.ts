import { chmodSync, copyFileSync, cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { Pods } from '@coracle/api';
import type { Client } from '@coracle/client';
import { DataFolder, down, installationRoot } from '@coracle/cluster';
import { busyboxFiles, packFiles } from '../../packages/cluster/src/parts/images/build.ts';
import { coracleEntry, type Tool, tool } from '../support/index.ts';
import { dockerFilesOf } from './images.fixture.ts';

export const [OWNER, STRANGER] = [65534, 65533];

const becoming = (uid: number) => [`--reuid=${uid}`, `--regid=${uid}`, '--clear-groups'];
export const asUser = (uid: number) => tool('setpriv', becoming(uid));

export interface SudoCluster {
  folder: DataFolder;
  /** A folder that every user may read. */
  shared: string;
  /** `coracle` under sudo, with a umask that keeps root's files from everyone. */
  sudo: Tool;
  coracleAs(uid: number): Tool;
  remove(): Promise<void>;
}

/** A place for a cluster that `OWNER` starts with sudo. Users get a copy of Coracle: the checkout may be closed to them. */
export async function sudoCluster(): Promise<SudoCluster> {
  const shared = mkdtempSync(join(tmpdir(), 'coracle-owner-'));
  for (const path of ['bin', 'dist/cli', 'package.json'])
    cpSync(join(installationRoot(), path), join(shared, path), {
      recursive: true,
      filter: (file) => !file.includes('.cache'),
    });
  const mayRunNode = (await asUser(OWNER).attempt(['test', '-x', process.execPath])).code === 0;
  const node = mayRunNode ? process.execPath : join(shared, 'node');
  if (!mayRunNode) copyFileSync(process.execPath, node);
  await tool('chmod')(['-R', 'a+rX', shared]);

  // Too long for the address of a socket.
  const folder = new DataFolder(join(shared, 'long name '.repeat(12).trim()));
  const env = { CORACLE_DIR: folder.root, HOME: shared };
  const strictly = ['-c', 'umask 077; exec "$@"', 'sudo', process.execPath, coracleEntry];
  return {
    folder,
    shared,
    sudo: tool('sh', strictly, { ...env, SUDO_UID: `${OWNER}`, SUDO_GID: `${OWNER}` }),
    coracleAs: (uid) => tool('setpriv', [...becoming(uid), node, join(shared, 'bin/coracle.js')], env),
    async remove() {
      await down(folder, { purge: true });
      rmSync(shared, { recursive: true, force: true });
    },
  };
}

/** An archive of `app:1`: busybox, and above it a small layer whose file `build` has the word. */
export async function saveBuild(folder: string, word: string): Promise<string> {
  const layers = [await packFiles(await busyboxFiles()), await packFiles([{ path: 'build', content: word }])];
  const file = join(folder, `${word}.tar`);
  writeFileSync(file, await packFiles(dockerFilesOf(layers)));
  chmodSync(file, 0o644);
  return file;
}

export const podSpec = (image: string) => ({
  terminationGracePeriodSeconds: 0,
  containers: [
    {
      name: 'main',
      image,
      command: ['/bin/sh', '-c', '/bin/cat /build; echo; exec /bin/sleep 3600'],
      resources: { limits: { memory: '64Mi' } },
    },
  ],
});

/** The word of each pod's build, as its container has read it. A pod that is not yet said to run is left out. */
export async function buildsRunning(client: Client): Promise<string[]> {
  const { items } = await client.list(Pods, { namespace: 'default' });
  const running = items.filter(({ status }) => status.containerStatuses?.[0]?.state?.running);
  const logs = running.map(({ metadata }) =>
    client.stream(`/api/v1/namespaces/default/pods/${metadata.name}/log`).then(text),
  );
  return (await Promise.all(logs)).map((log) => log.trim()).sort();
}

/** In the store and on the nodes, packed and unpacked. */
export async function bytesOfImages(folder: DataFolder): Promise<number> {
  const places = 'images nodes/*/containerd/root/*.content.* nodes/*/containerd/root/*.snapshotter.*/snapshots';
  const total = await tool('sh')(['-c', `du --bytes --total --summarize ${places} | tail -n 1`], { cwd: folder.root });
  return Number.parseInt(total, 10);
}
