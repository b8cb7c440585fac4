import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { messageOf } from '@coracle/api';
import { ClusterError, hasCode } from '../../system/cluster-error.ts';
import { type ArchiveFile, scanArchive } from './archive.ts';
import { CHUNK_BYTES, fetchArchive, isGzip, type Progress } from './fetch.ts';
import { Incoming } from './incoming.ts';
import { type Blob, type Build, buildsOf, type ImageStore, sha256 } from './store.ts';
import { type FoundImage, imagesIn, WrongPlatform } from './verify.ts';

const OCI_TYPE = 'application/vnd.oci.image';

const blobOf = ({ digest, size }: Blob): Blob => ({ digest, size });

async function compressionOf(file: string): Promise<'' | '+gzip' | '+zstd'> {
  const start = await buffer(createReadStream(file, { end: 3 }));
  if (isGzip(start)) return '+gzip';
  return start.toString('hex') === '28b52ffd' ? '+zstd' : '';
}

async function gunzippedDigest(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(
    createReadStream(file, { highWaterMark: CHUNK_BYTES }),
    createGunzip({ chunkSize: CHUNK_BYTES }),
    hash,
  );
  return `sha256:${hash.read().toString('hex')}`;
}

/**
 * Checks that each layer unpacks to what the configuration says, and resolves to their descriptors. `known` has the diff
 * ids of the layers that were checked before. Node.js 20 cannot read zstd, so that check of such a layer is containerd's.
 */
async function checkLayers({ layers }: FoundImage, incoming: Incoming, known: Map<string, string>) {
  const descriptors = [];
  for (const layer of layers) {
    const { path, digest, diffId } = layer;
    const file = incoming.locate(layer);
    const compression = await compressionOf(file);
    if (compression === '+gzip' && !known.has(digest))
      known.set(digest, await gunzippedDigest(file).catch(() => 'unreadable'));
    const found = { '': digest, '+gzip': known.get(digest), '+zstd': diffId }[compression];
    if (found !== diffId) throw new Error(`${path} does not match its checksum`);
    descriptors.push({ mediaType: `${OCI_TYPE}.layer.v1.tar${compression}`, ...blobOf(layer) });
  }
  return descriptors;
}

/** An archive of Docker before version 25 has no manifest of this kind. */
function makeManifest(config: Blob, layers: readonly Blob[]): ArchiveFile {
  const bytes = Buffer.from(
    JSON.stringify({
      schemaVersion: 2,
      mediaType: `${OCI_TYPE}.manifest.v1+json`,
      config: { mediaType: `${OCI_TYPE}.config.v1+json`, ...blobOf(config) },
      layers,
    }),
  );
  return { path: 'manifest', digest: sha256(bytes), size: bytes.length, bytes };
}

function refusal(source: string, error: unknown): ClusterError {
  const cause = (error instanceof Error && error.cause) || error;
  if (cause instanceof ClusterError) return cause;
  if (cause instanceof WrongPlatform || hasCode(cause, 'ENOSPC', 'EDQUOT', 'EACCES', 'EIO'))
    return new ClusterError(`Cannot load ${source}: ${messageOf(cause)}.`);
  return new ClusterError(
    `${source} is not an image archive, or is damaged (${messageOf(error)}). Nothing was loaded. Make one with: docker save --output FILE NAME`,
  );
}

/**
 * Checks an archive, or an image of the local Docker, and puts the blobs that are new into the store. Resolves to the
 * builds by their names, which are not recorded yet.
 */
export async function addBuilds(store: ImageStore, source: string, loadedAt: number, progress?: Progress) {
  const incoming = new Incoming(store);
  const storedLayers = store
    .images()
    .flatMap(buildsOf)
    .flatMap(({ layers }) => layers);
  const known = new Map(storedLayers.map(({ digest, diffId }) => [digest, diffId]));
  const builds = new Map<string, Build>();
  const needed: ArchiveFile[] = [];
  try {
    const archive = await scanArchive(await fetchArchive(source, progress), (...file) => incoming.receive(...file));
    progress?.(`Checking and storing the new layers of ${source}`);
    for (const image of imagesIn(archive)) {
      const { names, config, layers, platform, mediaType = `${OCI_TYPE}.manifest.v1+json` } = image;
      const descriptors = await checkLayers(image, incoming, known);
      const manifest = image.manifest ?? makeManifest(config, descriptors);
      needed.push(manifest, config, ...layers);
      const build: Build = {
        manifest: { mediaType, ...blobOf(manifest) },
        config: blobOf(config),
        layers: layers.map((layer) => ({ ...blobOf(layer), diffId: layer.diffId })),
        platform,
        loadedAt,
      };
      for (const name of names) builds.set(name, build);
    }
    if (builds.size === 0) throw new Error('it has no image with a full name, such as docker.io/library/app:1');
    await incoming.keep(needed);
    return builds;
  } catch (error) {
    throw refusal(source, error);
  } finally {
    store.discardIncoming();
  }
}
