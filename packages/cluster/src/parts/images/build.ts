import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { ClusterError } from '../../system/cluster-error.ts';
import { findProgram, run } from '../../system/programs.ts';
import { machineArchitecture as architecture } from './names.ts';

export type ImageFile = { path: string } & (
  | { content: string | Buffer; mode?: number }
  | { linkTo: string }
  | { folderMode: number }
);

/** An image of one layer. */
export interface Image {
  name: string;
  files: readonly ImageFile[];
  /** The `config` of the OCI image specification: Cmd, Env, StopSignal and so on. */
  settings: Record<string, unknown>;
}

function withParentFolders(files: readonly ImageFile[]): ImageFile[] {
  const byPath = new Map(files.map((file) => [file.path, file]));
  for (const { path } of byPath.values()) {
    const parent = posix.dirname(path);
    if (parent !== '.' && !byPath.has(parent)) byPath.set(parent, { path: parent, folderMode: 0o755 });
  }
  return [...byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** The same files always give the same bytes. */
export function packFiles(files: readonly ImageFile[]): Promise<Buffer> {
  const archive = pack();
  for (const file of withParentFolders(files)) {
    const header = { name: file.path, mtime: new Date(0) };
    if ('linkTo' in file) archive.entry({ ...header, type: 'symlink', linkname: file.linkTo });
    else if ('folderMode' in file) archive.entry({ ...header, type: 'directory', mode: file.folderMode });
    else archive.entry({ ...header, mode: file.mode ?? 0o644 }, file.content);
  }
  archive.finalize();
  return buffer(archive);
}

/** An OCI archive, which `ctr images import` and `skopeo` read. */
export async function buildArchive(images: readonly Image[]): Promise<Buffer> {
  const blobs: ImageFile[] = [];
  const addBlob = (type: string, content: string | Buffer) => {
    const hash = createHash('sha256').update(content).digest('hex');
    blobs.push({ path: `blobs/sha256/${hash}`, content });
    return {
      mediaType: `application/vnd.oci.image.${type}`,
      digest: `sha256:${hash}`,
      size: Buffer.byteLength(content),
    };
  };

  const manifests = [];
  for (const { name, files, settings } of images) {
    const layer = addBlob('layer.v1.tar', await packFiles(files));
    const rootfs = { type: 'layers', diff_ids: [layer.digest] };
    const config = addBlob('config.v1+json', JSON.stringify({ architecture, os: 'linux', config: settings, rootfs }));
    const manifest = {
      schemaVersion: 2,
      mediaType: 'application/vnd.oci.image.manifest.v1+json',
      config,
      layers: [layer],
    };
    manifests.push({
      ...addBlob('manifest.v1+json', JSON.stringify(manifest)),
      annotations: { 'io.containerd.image.name': name },
    });
  }
  return packFiles([
    { path: 'oci-layout', content: '{"imageLayoutVersion":"1.0.0"}' },
    { path: 'index.json', content: JSON.stringify({ schemaVersion: 2, manifests }) },
    ...blobs,
  ]);
}

/** A program of this machine placed at `path`, with the shared libraries it needs. */
export async function programFiles(name: string, path: string): Promise<ImageFile[]> {
  const program = findProgram(name);
  if (!program) throw new ClusterError(`Cannot build an image from ${name}: it is not on PATH.`);
  // ldd fails on a static program, which needs no library.
  const libraries = (await run('ldd', [program]).catch(() => '')).match(/\/\S+/g) ?? [];
  const copy = (from: string, to: string) => ({ path: to, content: readFileSync(from), mode: 0o755 });
  return [copy(program, path), ...libraries.map((library) => copy(library, library.slice(1)))];
}

/** A small root filesystem: busybox under all its names, and two users. */
export async function busyboxFiles(): Promise<ImageFile[]> {
  const [program, list] = await Promise.all([programFiles('busybox', 'bin/busybox'), run('busybox', ['--list'])]);
  const applets = list.split('\n').filter((applet) => applet && applet !== 'busybox');
  return [
    ...program,
    ...applets.map((applet) => ({ path: `bin/${applet}`, linkTo: 'busybox' })),
    { path: 'etc/passwd', content: 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n' },
    { path: 'etc/group', content: 'root:x:0:\nnogroup:x:65534:\n' },
    { path: 'tmp', folderMode: 0o1777 },
  ];
}
