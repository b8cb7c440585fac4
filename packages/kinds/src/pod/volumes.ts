import type {
  Container,
  DownwardAPIVolumeFile,
  KeyToPath,
  ProjectedVolumeSource,
  Volume,
  VolumeProjection,
} from '@coracle/api';
import { checkClaimSpec } from '../storage/claim.ts';
import { checkHostPath } from '../storage/host-path.ts';
import type { Field } from '../validation/field.ts';
import { descendingPath, dnsLabel, type Format, noBacksteps } from '../validation/formats.ts';
import { checkAgainstSchema } from '../validation/schema.ts';
import { checkFieldReference, checkResourceReference } from './environment.ts';

const FILE_FIELDS = ['metadata.annotations', 'metadata.labels', 'metadata.name', 'metadata.namespace', 'metadata.uid'];

/** The sources that a node can mount. */
export const MOUNTED_SOURCES = [
  'emptyDir',
  'hostPath',
  'secret',
  'persistentVolumeClaim',
  'downwardAPI',
  'configMap',
  'projected',
  'ephemeral',
];

const fileMode: Format<number> = (mode) =>
  mode >= 0 && mode <= 0o777 ? [] : ['must be a number between 0 and 0777 (octal), both inclusive'];

/** Names that start with `..` are how a volume swaps its files in at once. */
const pathInVolume: Format = (path) => [
  ...descendingPath(path),
  ...(path.startsWith('..') && !path.startsWith('../') ? ["must not start with '..'"] : []),
];

export function sourcesOf(volume: Volume): string[] {
  return Object.keys(volume).filter((key) => key !== 'name');
}

/** Returns the names that containers may mount. */
export function checkVolumes(volumes: Field<Volume[]>): Set<string> {
  const names = new Set<string>();
  for (const volume of volumes.items()) {
    checkSource(volume);
    volume.at('name').required().is(dnsLabel).uniqueIn(names);
  }
  return names;
}

function checkSource(volume: Field<Volume>): void {
  const [source = '', ...others] = volume.value ? sourcesOf(volume.value) : [];
  for (const other of others) volume.child(other).forbidden('may not specify more than 1 volume type');
  const sizeLimit = volume.at('emptyDir').at('sizeLimit');
  if (sizeLimit.value?.startsWith('-')) sizeLimit.forbidden('SizeLimit field must be a valid resource quantity');
  volume.at('hostPath').ifSet(checkHostPath);
  volume.at('secret').ifSet((secret) => {
    secret.at('secretName').required();
    checkFiles(secret);
  });
  volume.at('configMap').ifSet((configMap) => {
    configMap.at('name').required();
    checkFiles(configMap);
  });
  volume.at('downwardAPI').ifSet((downward) => {
    downward.at('defaultMode').is(fileMode);
    for (const file of downward.value?.items ?? []) checkDownwardFile(downward.holding(file));
  });
  volume.at('projected').ifSet(checkProjected);
  volume.at('persistentVolumeClaim').ifSet((claim) => claim.at('claimName').required());
  volume.at('ephemeral').ifSet((ephemeral) => {
    const template = ephemeral.at('volumeClaimTemplate').required();
    if (template.isSet) checkClaimSpec(template.at('spec'));
  });
  if (!MOUNTED_SOURCES.includes(source) && source !== 'ephemeral') {
    checkAgainstSchema(volume.holding({ ...volume.value, name: 'checked' }), 'io.k8s.api.core.v1.Volume');
  }
}

function checkFiles(source: Field<{ defaultMode?: number; items?: KeyToPath[] }>): void {
  source.at('defaultMode').is(fileMode);
  for (const item of source.at('items').items()) {
    item.at('key').required();
    item.at('path').required().is(pathInVolume);
    item.at('mode').is(fileMode);
  }
}

function checkDownwardFile(file: Field<DownwardAPIVolumeFile>): void {
  file.at('path').required().is(pathInVolume);
  const [source, other] = file.keysSet(['fieldRef', 'resourceFieldRef']);
  if (!source) file.missing('one of fieldRef and resourceFieldRef is required');
  if (other) file.holding('resource').invalid('fieldRef and resourceFieldRef can not be specified simultaneously');
  if (source === 'fieldRef') checkFieldReference(file.at('fieldRef'), FILE_FIELDS);
  if (source === 'resourceFieldRef') {
    file.at('resourceFieldRef').at('containerName').required();
    checkResourceReference(file.at('resourceFieldRef'));
  }
  file.at('mode').is(fileMode);
}

function checkProjected(projected: Field<ProjectedVolumeSource>): void {
  projected.at('defaultMode').is(fileMode);
  const paths = new Set<string>();
  for (const source of projected.at('sources').items()) {
    checkProjection(source);
    const { secret, configMap, downwardAPI } = source.value ?? {};
    for (const { path } of [secret, configMap, downwardAPI].flatMap(
      (files): { path: string }[] => files?.items ?? [],
    )) {
      if (paths.has(path))
        projected.holding((secret ?? configMap)?.name ?? path).invalid('conflicting duplicate paths');
      paths.add(path);
    }
  }
}

function checkProjection(source: Field<VolumeProjection>): void {
  for (const key of source.keysSet(['secret', 'configMap'])) {
    source.at(key).at('name').required();
    checkFiles(source.at(key));
  }
  const downward = source.at('downwardAPI');
  for (const file of downward.value?.items ?? []) checkDownwardFile(downward.holding(file));
  source.at('serviceAccountToken').ifSet((token) => {
    const seconds = token.at('expirationSeconds');
    if ((seconds.value ?? 0) < 600) seconds.invalid('may not specify a duration less than 10 minutes');
    if ((seconds.value ?? 0) > 2 ** 32) seconds.invalid('may not specify a duration larger than 2^32 seconds');
    token.at('path').required().is(pathInVolume);
  });
  if (Object.keys(source.value ?? {}).length > 1)
    source.forbidden('may not specify more than 1 volume type per source');
}

export function checkMounts(container: Field<Container>, volumeNames: ReadonlySet<string>): void {
  const mounts = container.at('volumeMounts');
  const paths = new Set<string | undefined>();
  for (const mount of mounts.items()) {
    const name = mount.at('name').required();
    if (!volumeNames.has(name.value ?? '')) name.notFound();
    const path = mount.at('mountPath').required();
    if (paths.has(path.value)) path.invalid('must be unique');
    paths.add(path.value);
    if (mount.keysSet(['subPath', 'subPathExpr']).length > 1) {
      mount.at('subPathExpr').invalid('subPathExpr and subPath are mutually exclusive');
    }
    // Kubernetes reports the rest without the mount's index.
    const unindexed = mount.reportedAt(mounts);
    unindexed.at('subPath').is(descendingPath);
    unindexed.at('subPathExpr').is(descendingPath);
    const propagation = unindexed.at('mountPropagation').oneOf(['Bidirectional', 'HostToContainer', 'None']);
    if (propagation.value === 'Bidirectional' && !container.value?.securityContext?.privileged) {
      propagation.forbidden('Bidirectional mount propagation is available only to privileged containers');
    }
    unindexed.at('recursiveReadOnly').oneOf(['Disabled', 'Enabled', 'IfPossible']);
  }
  for (const device of container.at('volumeDevices').items()) {
    const name = device.at('name').required();
    if (!volumeNames.has(name.value ?? '')) name.notFound();
    device.at('devicePath').required().is(noBacksteps);
  }
}
