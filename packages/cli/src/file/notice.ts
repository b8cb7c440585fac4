// `up` often runs as root, on a file that came with a repository. So it says what the file does beyond the cluster.
import { existsSync, realpathSync } from 'node:fs';
import { formatListener, type Mount, parsePublish } from '@coracle/cluster';
import type { Settings } from './merge.ts';

const isLoopback = (address: string) => address.startsWith('127.') || address === '::1';

/** A link in the repository may lead anywhere. */
function withRealPath(path: string): string {
  const real = existsSync(path) ? realpathSync(path) : path;
  return real === path ? path : `${real} (through the link ${path})`;
}

const mounting = ({ source, target }: Mount) =>
  `mount ${withRealPath(source)} at ${target} on the nodes, where pods can change it`;

function publishing(text: string): string {
  const published = parsePublish(text);
  const reach = isLoopback(published.address) ? '' : ', open to other machines';
  return `publish ${formatListener(published)}, forwarded to port ${published.target}${reach}`;
}

/** One phrase for each effect of the settings. */
export function effectsOf(settings: Settings): string[] {
  const { dir, mounts = [], publish = [], listen, registry, registryMirror, flags = [] } = settings;
  const { images = [], manifests = [], mergeKubeconfig } = settings;
  const phrases = [
    dir && `keep the cluster's data in ${withRealPath(dir)}`,
    ...mounts.map(mounting),
    ...publish.map(publishing),
    listen && `serve the API at ${listen}, open to other machines`,
    registry && `run a registry on ${registry === true ? 'loopback' : `127.0.0.1:${registry}`}`,
    registryMirror && `ask ${registryMirror.replace(/\/\/[^/]*@/, '//')} first for images`,
    ...flags.map(({ kind, flag }) => flag && `start ${kind} with --${flag}`),
    mergeKubeconfig && 'make the cluster the current context of your kubeconfig',
    ...images.map((image) => `load the image ${image}`),
    ...manifests.map((path) => `apply ${withRealPath(path)}, as the cluster's administrator`),
  ];
  return phrases.filter((phrase) => typeof phrase === 'string').filter(Boolean);
}

export function notice(origin: string, settings: Settings, isRoot: boolean): string {
  const effects = effectsOf(settings).map((effect) => `\n  - ${effect.replaceAll('\n', '\\n')}`);
  return `Using ${origin}${effects.length > 0 ? `, which will${isRoot ? ', as root' : ''}:${effects.join('')}` : '.'}`;
}
