import type { Volume, VolumeProjection } from '@coracle/api';
import { volumeSourceWarnings } from '../kind/deprecations.ts';
import { sizeWarnings } from '../storage/claim.ts';
import { sourcesOf } from './volumes.ts';

export function* volumeWarnings(volume: Volume, path: string): Iterable<string> {
  const { name, configMap, secret, downwardAPI, projected, ephemeral } = volume;
  yield* volumeSourceWarnings(sourcesOf(volume), path);
  const claim = ephemeral?.volumeClaimTemplate?.spec;
  if (claim) yield* sizeWarnings(claim, `${path}.ephemeral.volumeClaimTemplate.spec`);
  const subject = (source: string) => `volume "${name}" (${source})`;
  if (configMap) yield* overlapWarnings(subject(`ConfigMap "${configMap.name}"`), filesIn(configMap));
  if (secret) yield* overlapWarnings(subject(`Secret "${secret.secretName}"`), filesIn(secret));
  if (downwardAPI) yield* overlapWarnings(subject('DownwardAPI'), filesIn(downwardAPI));
  const sources = projected?.sources ?? [];
  if (sources.some((source) => Object.keys(source).length === 0))
    yield `${subject('Projected')} has no sources provided`;
  yield* overlapWarnings(subject('Projected'), sources.flatMap(projectedFiles));
}

interface File {
  /** It ends in one slash, so that it is a prefix only of itself and of what lies below it. */
  prefix: string;
  description: string;
}

function filesIn({ items = [] }: { items?: { path: string }[] }, source?: string): File[] {
  return items.map(({ path }) => {
    const plain = path.replace(/(?<!\/)\/+$/, '');
    return { prefix: `${plain}/`, description: JSON.stringify(plain) + (source ? ` (${source})` : '') };
  });
}

function projectedFiles({ configMap, secret, downwardAPI, serviceAccountToken }: VolumeProjection): File[] {
  if (configMap) return filesIn(configMap, `ConfigMap "${configMap.name}"`);
  if (secret) return filesIn(secret, `Secret "${secret.name}"`);
  if (downwardAPI) return filesIn(downwardAPI, 'DownwardAPI');
  return serviceAccountToken ? filesIn({ items: [serviceAccountToken] }, 'ServiceAccountToken') : [];
}

/** Sorted, a path comes just before those below it. So each is compared with one other, and not with all. */
function* overlapWarnings(subject: string, files: File[]): Iterable<string> {
  const sorted = files
    .map((file, index) => ({ ...file, index }))
    .sort((a, b) => Number(a.prefix > b.prefix) - Number(a.prefix < b.prefix));
  let outer: (typeof sorted)[number] | undefined;
  for (const file of sorted) {
    if (outer && file.prefix.startsWith(outer.prefix)) {
      const [earlier, later] = outer.index < file.index ? [outer, file] : [file, outer];
      yield `${subject}: overlapping paths: ${later.description} with ${earlier.description}`;
    } else outer = file;
  }
}
