import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { posix } from 'node:path';
import { json } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { messageOf } from '@coracle/api';
import { extract } from 'tar-stream';
import { ClusterError } from '../cluster-error.ts';
import { requireConfig } from '../folder/config.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { withLock } from '../folder/lock.ts';
import { initPid, recordedNodes } from '../nodes/namespaces.ts';
import { findProgram, run } from '../system/programs.ts';
import { allFinished } from '../system/wait.ts';
import { fullImageName } from './names.ts';
import { importImages } from './store.ts';

const maxIndexBytes = 4 * 1024 * 1024;

type DockerManifest = { RepoTags?: string[] | null }[];
type OciIndex = { manifests: { annotations?: Record<string, string> }[] };

function namesInIndex({ manifests }: OciIndex): string[] {
  const names = manifests.map(
    ({ annotations = {} }) =>
      annotations['io.containerd.image.name'] ?? annotations['org.opencontainers.image.ref.name'],
  );
  // containerd takes these names as they are, and no pod could ask for one that is not in full.
  return names.flatMap((name) => (name && name === fullImageName(name) ? [name] : []));
}

/** The images in an archive of `docker save` or in an OCI archive. */
export async function imageNames(archive: string): Promise<string[]> {
  const names = new Set<string>();
  const entries = extract();
  const readEntries = async () => {
    for await (const entry of entries) {
      const path = (entry.header.size ?? 0) <= maxIndexBytes ? posix.normalize(entry.header.name) : '';
      // A file of another shape throws below, and is reported as not being an image archive.
      if (path === 'index.json') for (const name of namesInIndex((await json(entry)) as OciIndex)) names.add(name);
      else if (path !== 'manifest.json') entry.resume();
      else
        for (const tag of ((await json(entry)) as DockerManifest).flatMap((image) => image.RepoTags ?? []))
          names.add(fullImageName(tag));
    }
  };
  await Promise.all([pipeline(createReadStream(archive), entries), readEntries()]);
  return [...names].sort();
}

async function copyUncompressed(source: string, target: string): Promise<void> {
  const file = await open(source);
  const { buffer } = await file.read(Buffer.alloc(2), 0, 2, 0).finally(() => file.close());
  const isGzip = buffer[0] === 0x1f && buffer[1] === 0x8b;
  await pipeline([createReadStream(source), ...(isGzip ? [createGunzip()] : []), createWriteStream(target)]);
}

async function saveFromDocker(name: string, target: string): Promise<void> {
  const noFile = `There is no file ${name}`;
  if (!findProgram('docker'))
    throw new ClusterError(`${noFile}, and no docker on PATH to ask for an image of that name.`);
  await run('docker', ['save', '--output', target, '--', name]).catch((error) => {
    throw new ClusterError(`${noFile}, and Docker gave no image of that name: ${messageOf(error)}`);
  });
}

/** Writes the archive of a file or of an image of the local Docker to `target`, and returns the names in it. */
export async function fetchArchive(source: string, target: string): Promise<string[]> {
  const notAnArchive = (error: unknown): never => {
    throw new ClusterError(
      `${source} is not an image archive (${messageOf(error)}). Make one with: docker save --output FILE NAME`,
    );
  };
  if (existsSync(source)) await copyUncompressed(source, target).catch(notAnArchive);
  else await saveFromDocker(source, target);
  const names = await imageNames(target).catch(notAnArchive);
  return names.length > 0 ? names : notAnArchive('it has no image with a full name, such as docker.io/library/app:1');
}

/** Makes an image available on every node, present and future. Returns its names. */
export async function loadImage(folder: DataFolder, source: string): Promise<string[]> {
  if (!folder.isJoined) requireConfig(folder);
  return withLock(folder, async () => {
    mkdirSync(folder.path('images'), { recursive: true });
    let archive = folder.path('images', 'incoming');
    try {
      const names = await fetchArchive(source, archive);
      // Named after its images, so that a new build of them takes the place of the old.
      const kept = folder.path('images', `${createHash('sha256').update(names.join()).digest('hex').slice(0, 16)}.tar`);
      renameSync(archive, kept);
      archive = kept;
      await allFinished(
        recordedNodes(folder).map(async (name) => {
          const pid = initPid(folder, name);
          if (pid) await importImages(folder, name, pid);
        }),
      );
      return names;
    } catch (error) {
      // An archive that containerd refuses would otherwise fail every later start of a node.
      rmSync(archive, { force: true });
      throw error;
    }
  });
}
