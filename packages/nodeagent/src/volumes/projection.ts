// ConfigMap, Secret and downward API volumes are projected volumes with one source.

import { join } from 'node:path';
import type { KeyToPath, Pod, ProjectedVolumeSource, VolumeProjection } from '@coracle/api';
import type { VolumeFile } from '../model/host.ts';
import { allContainers } from '../model/pod.ts';
import type { SourceKind, SourceReader } from '../model/sources.ts';
import { podField, resourceField } from '../spec/downward.ts';
import { yieldIfBusy } from '../system/timing.ts';
import type { PodTokens } from './tokens.ts';

export interface ProjectionInputs {
  pod: Pod;
  sources: SourceReader;
  tokens: PodTokens;
  allocatable: Record<string, string>;
  allowance: FileAllowance;
}

const MAX_BYTES_PER_POD = 64 * 2 ** 20;
const PAGE_BYTES = 4096;

/**
 * What all the projected files of one pod may take. They are in the node's memory, outside the pod's limit, and a
 * short manifest can ask for one large key under thousands of names.
 */
export class FileAllowance {
  #bytesLeft = MAX_BYTES_PER_POD;

  spend(file: VolumeFile): VolumeFile {
    this.#bytesLeft -= file.data.length + PAGE_BYTES * file.path.split('/').length;
    if (this.#bytesLeft >= 0) return file;
    throw new Error("the pod's projected files come to more than 64 MiB, with 4 KiB added for each file and folder");
  }
}

export async function projectFiles(volume: ProjectedVolumeSource, inputs: ProjectionInputs): Promise<VolumeFile[]> {
  const { sources = [], defaultMode = 0o644 } = volume;
  return (await Promise.all(sources.map((source) => filesOf(source, defaultMode, inputs)))).flat();
}

/** Where other volumes are mounted inside this one. It is read-only, so the runtime cannot make those folders. */
export function mountPointsIn(volumeName: string, pod: Pod): string[] {
  const points = allContainers(pod).flatMap(({ volumeMounts = [] }) => {
    if (!volumeMounts.some(({ name }) => name === volumeName)) return [];
    const mounts = volumeMounts.map((mount) => ({ ...mount, folder: join('/', mount.mountPath, '/') }));
    const outer = mounts.filter(({ name, subPathExpr }) => name === volumeName && !subPathExpr);
    outer.sort((a, b) => b.folder.length - a.folder.length);
    return mounts.flatMap((inner) => {
      const nearest = outer.find(({ folder }) => inner.folder !== folder && inner.folder.startsWith(folder));
      return nearest ? join(nearest.subPath ?? '', inner.folder.slice(nearest.folder.length)) : [];
    });
  });
  return [...new Set(points)];
}

async function filesOf(source: VolumeProjection, defaultMode: number, inputs: ProjectionInputs): Promise<VolumeFile[]> {
  const { pod, allocatable, tokens, allowance } = inputs;
  if (source.configMap) return keyFiles('ConfigMap', source.configMap, defaultMode, inputs);
  if (source.secret) return keyFiles('Secret', source.secret, defaultMode, inputs);
  if (source.downwardAPI) {
    const files: VolumeFile[] = [];
    for (const { path, mode = defaultMode, fieldRef, resourceFieldRef } of source.downwardAPI.items ?? []) {
      await yieldIfBusy();
      const text = resourceFieldRef
        ? resourceField(pod, resourceFieldRef, allocatable)
        : podField(pod, fieldRef?.fieldPath ?? '');
      files.push(allowance.spend({ path, mode, data: Buffer.from(text) }));
    }
    return files;
  }
  if (source.serviceAccountToken) {
    const owner = soleUser(pod);
    const isPrivate = owner !== undefined || pod.spec.securityContext?.fsGroup !== undefined;
    const data = Buffer.from(await tokens.get(pod, source.serviceAccountToken));
    return [{ path: source.serviceAccountToken.path, mode: isPrivate ? 0o600 : defaultMode, owner, data }];
  }
  const [unknown] = Object.keys(source);
  if (unknown) throw new Error(`this node does not support projected ${unknown} sources`);
  return [];
}

async function keyFiles(
  kind: SourceKind,
  reference: { name?: string; optional?: boolean; items?: KeyToPath[] },
  defaultMode: number,
  { sources, allowance }: ProjectionInputs,
): Promise<VolumeFile[]> {
  const { all = new Map<string, Buffer>() } = (await sources.read(kind, reference)) ?? {};
  await yieldIfBusy();
  const items: KeyToPath[] = reference.items?.length
    ? reference.items
    : [...all.keys()].map((key) => ({ key, path: key }));
  return items.flatMap(({ key, path, mode = defaultMode }) => {
    const data = all.get(key);
    if (data || reference.optional) return data ? [allowance.spend({ path, mode, data })] : [];
    throw new Error(
      kind === 'Secret'
        ? `references non-existent secret key: ${key}`
        : `configmap references non-existent config key: ${key}`,
    );
  });
}

/** The user that all of the pod's own containers run as, if there is one. */
function soleUser(pod: Pod): number | undefined {
  const containers = allContainers({ ...pod, spec: { ...pod.spec, ephemeralContainers: [] } });
  const users = new Set(
    containers.map((each) => each.securityContext?.runAsUser ?? pod.spec.securityContext?.runAsUser),
  );
  const [user] = users;
  return users.size === 1 && user !== undefined ? Number(user) : undefined;
}
