import { constants } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import { type Pack, pack } from 'tar-stream';
import { ClusterError, hasCode } from '../../system/cluster-error.ts';
import { CHUNK_BYTES } from './fetch.ts';
import type { Blob, Build, ImageStore, Layer } from './store.ts';

async function addBlob(archive: Pack, path: string, { digest, size }: Blob): Promise<void> {
  const damaged = new ClusterError(`${path} is missing or damaged`);
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK).catch((error) => {
    throw hasCode(error, 'ENOENT', 'ELOOP') ? damaged : error;
  });
  try {
    const facts = await file.stat();
    if (!facts.isFile() || facts.size !== size) throw damaged;
    const entry = archive.entry({ name: `blobs/${digest.replace(':', '/')}`, size });
    await pipeline(file.createReadStream({ highWaterMark: CHUNK_BYTES }), entry);
  } finally {
    await file.close();
  }
}

/** An OCI archive of a stored build, with only some of its layers. containerd asks for none that it has unpacked. */
export function exportBuild(store: ImageStore, name: string, build: Build, layers: readonly Layer[]): Pack {
  const archive = pack();
  const manifests = [{ ...build.manifest, annotations: { 'io.containerd.image.name': name } }];
  async function fill(): Promise<void> {
    archive.entry({ name: 'oci-layout' }, '{"imageLayoutVersion":"1.0.0"}');
    const blobs = new Map([build.manifest, build.config, ...layers].map((blob) => [blob.digest, blob]));
    for (const [digest, blob] of blobs) await addBlob(archive, store.blobFile(digest), blob);
    // Last, so that an archive which is cut short moves no name.
    archive.entry({ name: 'index.json' }, JSON.stringify({ schemaVersion: 2, manifests }));
    archive.finalize();
  }
  fill().catch((error) => archive.destroy(error));
  return archive;
}
