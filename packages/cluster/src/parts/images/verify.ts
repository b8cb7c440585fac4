// Follows an archive's documents from its index down to the layers, as containerd will, and checks every checksum.
// The cluster may be stopped, and containerd moves an image's name before it reads the layers, so it cannot be asked.

import { posix } from 'node:path';
import { fullImageName, isImageName } from '@coracle/api';
import type { Archive, ArchiveFile } from './archive.ts';
import { machineArchitecture } from './names.ts';

interface Platform {
  os?: string;
  architecture?: string;
  variant?: string;
}

interface Descriptor {
  mediaType?: string;
  digest: string;
  size: number;
  platform?: Platform;
  annotations?: Record<string, string>;
}

type Index = { manifests: Descriptor[] };
type Manifest = { config: Descriptor; layers: Descriptor[] };
type ImageConfig = Platform & { rootfs?: { diff_ids?: string[] } };
type DockerManifest = { Config: string; RepoTags?: string[] | null; Layers: string[] }[];

export interface FoundImage {
  names: string[];
  /** Only an OCI archive has it. */
  manifest?: ArchiveFile;
  mediaType?: string;
  config: ArchiveFile;
  /** `diffId` is what the configuration says that the layer unpacks to, and is still to be checked. */
  layers: (ArchiveFile & { diffId: string })[];
  platform: string;
}

type Content = Omit<FoundImage, 'names'>;

const MAX_NESTED_INDEXES = 8;
/** What this machine runs, the best first. */
const architectures = [machineArchitecture, ...({ amd64: ['386'], arm64: ['arm'] }[machineArchitecture] ?? [])];

/** An archive that is sound, and of no use here. */
export class WrongPlatform extends Error {
  constructor(platforms: readonly Platform[]) {
    const offered = new Set(platforms.map(({ os, architecture }) => `${os}/${architecture}`));
    super(`it is for ${[...offered].join(', ') || 'no platform'}, and this machine is linux/${machineArchitecture}`);
  }
}

const runsHere = ({ os = 'linux', architecture = machineArchitecture }: Platform = {}) =>
  os === 'linux' && architectures.includes(architecture);

/** A document of another shape makes its reader throw, which refuses the archive too. */
function parse<T>({ path, bytes }: ArchiveFile): T {
  try {
    return JSON.parse(bytes?.toString() ?? '');
  } catch {
    throw new Error(`${path} is not JSON of at most 4 MiB`);
  }
}

function fileAt(archive: Archive, path: string): ArchiveFile {
  const file = archive.get(posix.normalize(path));
  if (!file) throw new Error(`${path} is missing`);
  return file;
}

const blobPath = ({ digest }: Descriptor) => `blobs/${digest.replace(':', '/')}`;

function blob(archive: Archive, descriptor: Descriptor): ArchiveFile {
  const file = fileAt(archive, blobPath(descriptor));
  if (file.digest !== descriptor.digest || file.size !== descriptor.size)
    throw new Error(`${file.path} does not match its checksum`);
  return file;
}

function checkImage(configFile: ArchiveFile, layers: readonly ArchiveFile[]): Content {
  const config = parse<ImageConfig>(configFile);
  if (!runsHere(config)) throw new WrongPlatform([config]);
  const diffIds = config.rootfs?.diff_ids ?? [];
  if (diffIds.length !== layers.length)
    throw new Error(`${configFile.path} lists ${diffIds.length} layers, and its manifest ${layers.length}`);
  const platform = ['linux', config.architecture ?? machineArchitecture, config.variant].filter(Boolean).join('/');
  return {
    config: configFile,
    layers: layers.map((layer, index) => ({ ...layer, diffId: String(diffIds[index]) })),
    platform,
  };
}

/** Only this machine's image is needed: Docker lists every platform in an index, and saves those that it has. */
function checkBestOf(archive: Archive, choices: readonly Descriptor[], depth = 0): Content {
  if (depth > MAX_NESTED_INDEXES) throw new Error(`its indexes are nested more than ${MAX_NESTED_INDEXES} deep`);
  const rank = ({ platform }: Descriptor) => architectures.indexOf(platform?.architecture ?? machineArchitecture);
  const [best] = choices.filter(({ platform }) => runsHere(platform)).sort((a, b) => rank(a) - rank(b));
  if (!best) throw new WrongPlatform(choices.flatMap(({ platform }) => platform ?? []));
  const manifest = blob(archive, best);
  const document = parse<Index | Manifest>(manifest);
  if ('manifests' in document) return checkBestOf(archive, document.manifests, depth + 1);
  const layers = document.layers.map((layer) => blob(archive, layer));
  return { ...checkImage(blob(archive, document.config), layers), manifest, mediaType: best.mediaType };
}

function checkOciLayout(archive: Archive): FoundImage[] {
  const { imageLayoutVersion } = parse<{ imageLayoutVersion?: string }>(fileAt(archive, 'oci-layout'));
  if (imageLayoutVersion !== '1.0.0') throw new Error('oci-layout does not name the version 1.0.0');
  const byName = new Map<string, Descriptor[]>();
  for (const descriptor of parse<Index>(fileAt(archive, 'index.json')).manifests) {
    const { annotations = {} } = descriptor;
    const name = annotations['io.containerd.image.name'] ?? annotations['org.opencontainers.image.ref.name'];
    if (name && !byName.get(name)?.push(descriptor)) byName.set(name, [descriptor]);
  }
  // A name here may be a tag alone, which says nothing about whose tag it is.
  return [...byName].map(([name, choices]) => ({
    ...checkBestOf(archive, choices),
    names: name === fullImageName(name) ? [name] : [],
  }));
}

function checkDockerLayout(archive: Archive): FoundImage[] {
  return parse<DockerManifest>(fileAt(archive, 'manifest.json')).map(({ Config, Layers, RepoTags }) => {
    const config = fileAt(archive, Config);
    // Only its own name holds the checksum of an image's configuration.
    const [checksum = ''] = posix.basename(Config).match(/[0-9a-f]{64}/) ?? [];
    if (!config.digest.endsWith(checksum)) throw new Error(`${Config} does not match its checksum`);
    const layers = Layers.map((path) => fileAt(archive, path));
    return { ...checkImage(config, layers), names: (RepoTags ?? []).map(fullImageName) };
  });
}

/** The images that a pod could name, in an OCI archive or one from `docker save`. Throws if any is not whole. */
export function imagesIn(archive: Archive): FoundImage[] {
  // Docker writes both layouts since version 25.
  const images = archive.has('oci-layout') ? checkOciLayout(archive) : checkDockerLayout(archive);
  return images
    .map((image) => ({ ...image, names: image.names.filter(isImageName) }))
    .filter(({ names }) => names.length > 0);
}
