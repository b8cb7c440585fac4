import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { type ImageFile, packFiles } from '../../packages/cluster/src/parts/images/build.ts';
import { machineArchitecture } from '../../packages/cluster/src/parts/images/names.ts';

export const appImage = 'docker.io/library/app:1';
const sha256 = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

export const layerWith = (text: string) => packFiles([{ path: 'note', content: text.repeat(1000) }]);

const configOf = (layers: Buffer[], architecture = machineArchitecture) =>
  JSON.stringify({
    architecture,
    os: 'linux',
    rootfs: { type: 'layers', diff_ids: layers.map((layer) => `sha256:${sha256(layer)}`) },
  });

/** As Docker 25 and later save an image of several platforms: an index of all, and the content of one. */
export function multiPlatformFiles(layer: Buffer, architecture = machineArchitecture) {
  const files: (ImageFile & { content: Buffer })[] = [];
  const add = (path: string, content: string | Buffer) => files.push({ path, content: Buffer.from(content) });
  const blob = (type: string, content: string | Buffer) => {
    add(`blobs/sha256/${sha256(content)}`, content);
    const mediaType = `application/vnd.oci.image.${type}`;
    return { mediaType, digest: `sha256:${sha256(content)}`, size: Buffer.byteLength(content) };
  };
  const document = (type: string, fields: object) => blob(type, JSON.stringify({ schemaVersion: 2, ...fields }));
  const manifest = document('manifest.v1+json', {
    layers: [blob('layer.v1.tar+gzip', gzipSync(layer))],
    config: blob('config.v1+json', configOf([layer], architecture)),
  });
  const absent = (architecture === machineArchitecture ? ['386', 'arm', 'unknown'] : []).map((other) => ({
    ...manifest,
    digest: `sha256:${sha256(other)}`,
    platform: { os: 'linux', architecture: other },
  }));
  const manifests = [...absent, { ...manifest, platform: { os: 'linux', architecture } }];
  const index = { ...document('index.v1+json', { manifests }), annotations: { 'io.containerd.image.name': appImage } };
  add('index.json', JSON.stringify({ schemaVersion: 2, manifests: [index] }));
  add('oci-layout', '{"imageLayoutVersion":"1.0.0"}');
  return files;
}

/** As Docker saved an image before that, with a link for a layer that comes twice. */
export function dockerFiles(layer: Buffer): ImageFile[] {
  const config = configOf([layer, layer]);
  const manifest = { Config: `${sha256(config)}.json`, RepoTags: ['app:1'], Layers: ['a/layer.tar', 'b/layer.tar'] };
  return [
    { path: 'a/layer.tar', linkTo: '../b/layer.tar' },
    { path: 'b/layer.tar', content: layer },
    { path: manifest.Config, content: Buffer.from(config) },
    { path: 'manifest.json', content: Buffer.from(JSON.stringify([manifest])) },
  ];
}

/** The same form, of any layers. */
export function dockerFilesOf(layers: Buffer[]): ImageFile[] {
  const config = configOf(layers);
  const files = layers.map((content, index) => ({ path: `${index}/layer.tar`, content }));
  const manifest = { Config: `${sha256(config)}.json`, RepoTags: ['app:1'], Layers: files.map(({ path }) => path) };
  return [
    ...files,
    { path: manifest.Config, content: config },
    { path: 'manifest.json', content: JSON.stringify([manifest]) },
  ];
}
