// Loaded images are kept once for the whole cluster, also for the nodes that are added or started later:
//
//   images/blobs/HEX          a layer, a configuration or a manifest, under its checksum
//   images/names/HASH.json    the build that one name stands for
//   images/nodes/NODE.json    what a node has been given
//
// All of it belongs to the folder's owner, who may change it without root.
import { createHash } from 'node:crypto';
import { lstatSync, mkdirSync, rmSync } from 'node:fs';
import { ClusterError } from '../../system/cluster-error.ts';
import { listIfPresent, readRecord, writeDurably } from '../../system/files.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { giveToOwner } from '../folder/owner.ts';

export interface Blob {
  /** `sha256:HEX` of its bytes. */
  digest: string;
  size: number;
}

export interface Layer extends Blob {
  /** The checksum of its bytes once they are decompressed. */
  diffId: string;
}

/** One version of an image, for one platform. */
export interface Build {
  manifest: Blob & { mediaType: string };
  /** Its digest is the image's id. */
  config: Blob;
  layers: Layer[];
  /** Such as `linux/amd64`. */
  platform: string;
  loadedAt: number;
}

export interface StoredImage {
  name: string;
  build: Build;
  /** The build that this one replaced. It stays until some node has taken this one. */
  previous?: Build;
}

export const sha256 = (content: string | Buffer) => `sha256:${createHash('sha256').update(content).digest('hex')}`;
const isDigest = (text: unknown) => /^sha256:[0-9a-f]{64}$/.test(String(text));
const hexOf = (digest: string) => digest.slice('sha256:'.length);

export const blobsOf = ({ manifest, config, layers }: Build): Blob[] => [manifest, config, ...layers];
export const buildsOf = ({ build, previous }: StoredImage): Build[] => (previous ? [build, previous] : [build]);

export const digestsOf = (builds: readonly Build[]) => builds.flatMap(blobsOf).map(({ digest }) => digest);

/** A layer is unpacked onto those below it, so containerd names the result by all of them: its chain id. */
export function chainIds({ layers }: Build): string[] {
  const chain: string[] = [];
  for (const { diffId } of layers) chain.push(chain.length === 0 ? diffId : sha256(`${chain.at(-1)} ${diffId}`));
  return chain;
}

/** Digests become paths, so a record with any other text in their place is damaged. */
function isWhole(image: StoredImage | undefined): image is StoredImage {
  const isBuild = (build?: Build) =>
    Array.isArray(build?.layers) && blobsOf(build).every((blob) => isDigest(blob?.digest));
  return typeof image?.name === 'string' && buildsOf(image).every(isBuild);
}

export class ImageStore {
  readonly folder: DataFolder;

  constructor(folder: DataFolder) {
    this.folder = folder;
  }

  /** Call it before any change. */
  prepare(): void {
    const inner = ['blobs', 'names', 'nodes'].map((name) => this.folder.path('images', name));
    for (const path of inner) {
      if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === false)
        throw new ClusterError(`${path} is where Coracle keeps images, and is a link or a file. Move it away.`);
      mkdirSync(path, { recursive: true, mode: 0o700 });
    }
    giveToOwner(this.folder, this.folder.path('images'), ...inner);
  }

  blobFile(digest: string): string {
    return this.folder.path('images', 'blobs', hexOf(digest));
  }

  /** Where the files of an archive wait until the whole of it has been checked. */
  get incomingFolder(): string {
    return this.folder.path('images', 'incoming');
  }

  discardIncoming(): void {
    rmSync(this.incomingFolder, { recursive: true, force: true });
  }

  #recordFile(name: string): string {
    return this.folder.path('images', 'names', `${hexOf(sha256(name)).slice(0, 32)}.json`);
  }

  #recordFiles(): string[] {
    const files = listIfPresent(this.folder.path('images', 'names')).filter((file) =>
      /^[0-9a-f]{32}\.json$/.test(file),
    );
    return files.map((file) => this.folder.path('images', 'names', file));
  }

  /** In the order in which they were loaded. */
  images(): StoredImage[] {
    const images = this.#recordFiles().map((file) => readRecord<StoredImage>(file));
    return images.filter(isWhole).sort((a, b) => a.build.loadedAt - b.build.loadedAt);
  }

  damagedRecords(): string[] {
    return this.#recordFiles().filter((file) => !isWhole(readRecord<StoredImage>(file)));
  }

  find(name: string): StoredImage | undefined {
    const image = readRecord<StoredImage>(this.#recordFile(name));
    return isWhole(image) ? image : undefined;
  }

  /** Its blobs must be on the disk already. */
  write(image: StoredImage): void {
    writeDurably(this.#recordFile(image.name), JSON.stringify(image));
    giveToOwner(this.folder, this.#recordFile(image.name));
  }

  forget(name: string): void {
    rmSync(this.#recordFile(name), { force: true });
  }

  /** Every blob on the disk, whether or not an image has it. */
  digests(): string[] {
    return listIfPresent(this.folder.path('images', 'blobs'))
      .map((file) => `sha256:${file}`)
      .filter(isDigest);
  }

  /** Deletes those of the blobs that no image has. While a record cannot be read, any of them may be needed. */
  release(digests: readonly string[]): void {
    if (digests.length === 0 || this.damagedRecords().length > 0) return;
    const needed = new Set(digestsOf(this.images().flatMap(buildsOf)));
    for (const digest of digests) if (!needed.has(digest)) rmSync(this.blobFile(digest), { force: true });
  }
}
