// Follows an archive's documents from its index down to the layers, as containerd will, and checks every checksum.
// The cluster may be stopped, and containerd moves an image's name before it reads the layers, so it cannot be asked.

import { posix } from 'node:path';
import { fullImageName } from '@coracle/api';
import type { Archive, ArchiveFile } from './archive.ts';
import { machineArchitecture } from './names.ts';

interface Platform {
  os?: string;
  architecture?: string;
}

interface Descriptor {
  digest: string;
  size: number;
  platform?: Platform;
  annotations?: Record<string, string>;
}

type Index = { manifests: Descriptor[] };
type Manifest = { config: Descriptor; layers: Descriptor[] };
type ImageConfig = Platform & { rootfs?: { diff_ids?: string[] } };
type DockerManifest = { Config: string; RepoTags?: string[] | null; Layers: string[] }[];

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
function parse<T>({ path, text = '' }: ArchiveFile): T {
  try {
    return JSON.parse(text);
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

function checkImage(configFile: ArchiveFile, layers: readonly ArchiveFile[]): void {
  const config = parse<ImageConfig>(configFile);
  if (!runsHere(config)) throw new WrongPlatform([config]);
  const diffIds = config.rootfs?.diff_ids ?? [];
  if (diffIds.length !== layers.length)
    throw new Error(`${configFile.path} lists ${diffIds.length} layers, and its manifest ${layers.length}`);
  const damaged = layers.find(({ diffId }, index) => diffId !== undefined && diffId !== diffIds[index]);
  if (damaged) throw new Error(`${damaged.path} does not match its checksum`);
}

/** Only this machine's image is needed: Docker lists every platform in an index, and saves those that it has. */
function checkBestOf(archive: Archive, choices: readonly Descriptor[], depth = 0): void {
  if (depth > MAX_NESTED_INDEXES) throw new Error(`its indexes are nested more than ${MAX_NESTED_INDEXES} deep`);
  const rank = ({ platform }: Descriptor) => architectures.indexOf(platform?.architecture ?? machineArchitecture);
  const [best] = choices.filter(({ platform }) => runsHere(platform)).sort((a, b) => rank(a) - rank(b));
  if (!best) throw new WrongPlatform(choices.flatMap(({ platform }) => platform ?? []));
  const document = parse<Index | Manifest>(blob(archive, best));
  if ('manifests' in document) checkBestOf(archive, document.manifests, depth + 1);
  else
    checkImage(
      blob(archive, document.config),
      document.layers.map((layer) => blob(archive, layer)),
    );
}

function checkOciLayout(archive: Archive): string[] {
  const { imageLayoutVersion } = parse<{ imageLayoutVersion?: string }>(fileAt(archive, 'oci-layout'));
  if (imageLayoutVersion !== '1.0.0') throw new Error('oci-layout does not name the version 1.0.0');
  const byName = new Map<string, Descriptor[]>();
  for (const descriptor of parse<Index>(fileAt(archive, 'index.json')).manifests) {
    const { annotations = {} } = descriptor;
    const name = annotations['io.containerd.image.name'] ?? annotations['org.opencontainers.image.ref.name'];
    if (name && !byName.get(name)?.push(descriptor)) byName.set(name, [descriptor]);
  }
  for (const choices of byName.values()) checkBestOf(archive, choices);
  // containerd takes these names as they are, and no pod could ask for one that is not in full.
  return [...byName.keys()].filter((name) => name === fullImageName(name));
}

function checkDockerLayout(archive: Archive): string[] {
  return parse<DockerManifest>(fileAt(archive, 'manifest.json')).flatMap(({ Config, Layers, RepoTags }) => {
    const config = fileAt(archive, Config);
    // Only its own name holds the checksum of an image's configuration.
    const [checksum = ''] = posix.basename(Config).match(/[0-9a-f]{64}/) ?? [];
    if (!config.digest.endsWith(checksum)) throw new Error(`${Config} does not match its checksum`);
    checkImage(
      config,
      Layers.map((path) => fileAt(archive, path)),
    );
    return (RepoTags ?? []).map(fullImageName);
  });
}

/** The names of the images in an OCI archive or one from `docker save`. Throws if any of them is not whole. */
export function verifiedImageNames(archive: Archive): string[] {
  // Docker writes both layouts since version 25, and containerd then reads only this one.
  const names = archive.has('oci-layout') ? checkOciLayout(archive) : checkDockerLayout(archive);
  return [...new Set(names)].sort();
}
