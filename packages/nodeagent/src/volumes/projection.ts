// ConfigMap, Secret and downward API volumes are projected volumes with one source.
import { join } from 'node:path';
import type { KeyToPath, Pod, ProjectedVolumeSource, Volume, VolumeProjection } from '@coracle/api';
import type { VolumeFile } from '../host/host.ts';
import { allContainers } from '../pods/view.ts';
import { podField, resourceField } from '../spec/downward.ts';
import type { SourceKind, SourceReader } from './sources.ts';
import type { PodTokens } from './tokens.ts';

export interface ProjectionInputs {
  pod: Pod;
  sources: SourceReader;
  tokens: PodTokens;
  allocatable: Record<string, string>;
}

export function asProjection({ projected, configMap, secret, downwardAPI }: Volume): ProjectedVolumeSource | undefined {
  if (configMap) return { defaultMode: configMap.defaultMode, sources: [{ configMap }] };
  if (secret) return { defaultMode: secret.defaultMode, sources: [{ secret: { ...secret, name: secret.secretName } }] };
  if (downwardAPI) return { defaultMode: downwardAPI.defaultMode, sources: [{ downwardAPI }] };
  return projected;
}

export async function projectFiles(volume: ProjectedVolumeSource, inputs: ProjectionInputs): Promise<VolumeFile[]> {
  const { sources = [], defaultMode = 0o644 } = volume;
  return (await Promise.all(sources.map((source) => filesOf(source, defaultMode, inputs)))).flat();
}

/** Where other volumes are mounted inside this one. It is read-only, so the runtime cannot make those folders. */
export function mountPointsIn(volumeName: string, pod: Pod): string[] {
  return allContainers(pod).flatMap(({ volumeMounts = [] }) => {
    const mounts = volumeMounts.map((mount) => ({ ...mount, folder: join('/', mount.mountPath, '/') }));
    const outer = mounts.filter(({ name, subPathExpr }) => name === volumeName && !subPathExpr);
    return outer.flatMap(({ folder, subPath = '' }) =>
      mounts
        .filter((inner) => inner.folder !== folder && inner.folder.startsWith(folder))
        .map((inner) => join(subPath, inner.folder.slice(folder.length))),
    );
  });
}

async function filesOf(source: VolumeProjection, defaultMode: number, inputs: ProjectionInputs): Promise<VolumeFile[]> {
  const { pod, allocatable, sources, tokens } = inputs;
  if (source.configMap) return keyFiles('ConfigMap', source.configMap, defaultMode, sources);
  if (source.secret) return keyFiles('Secret', source.secret, defaultMode, sources);
  if (source.downwardAPI) {
    return (source.downwardAPI.items ?? []).map(({ path, mode = defaultMode, fieldRef, resourceFieldRef }) => {
      const text = resourceFieldRef
        ? resourceField(pod, resourceFieldRef, allocatable)
        : podField(pod, fieldRef?.fieldPath ?? '');
      return { path, mode, data: Buffer.from(text) };
    });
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
  sources: SourceReader,
): Promise<VolumeFile[]> {
  const { all = new Map<string, Buffer>() } = (await sources.read(kind, reference)) ?? {};
  const items: KeyToPath[] = reference.items?.length
    ? reference.items
    : [...all.keys()].map((key) => ({ key, path: key }));
  return items.flatMap(({ key, path, mode = defaultMode }) => {
    const data = all.get(key);
    if (data || reference.optional) return data ? [{ path, mode, data }] : [];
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
