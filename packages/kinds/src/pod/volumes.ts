import type {
  Container,
  DownwardAPIVolumeFile,
  KeyToPath,
  ProjectedVolumeSource,
  Volume,
  VolumeMount,
  VolumeProjection,
} from '@coracle/api';
import { checkClaimSpec } from '../storage/claim.ts';
import { checkHostPath } from '../storage/host-path.ts';
import type { Field } from '../validation/field.ts';
import { descendingPath, dnsLabel, dnsSubdomain, type Format, noBacksteps } from '../validation/formats.ts';
import { checkAnnotations } from '../validation/metadata.ts';
import { checkAgainstSchema } from '../validation/schema.ts';
import { checkLabels } from '../validation/selectors.ts';
import { checkFieldReference, checkResourceReference } from './environment.ts';

const FILE_FIELDS = ['metadata.annotations', 'metadata.labels', 'metadata.name', 'metadata.namespace', 'metadata.uid'];

/** The sources that a node can mount. Of several in one volume, the first is checked and the others are refused. */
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

/** Returns those that containers may mount. */
export function checkVolumes(volumes: Field<Volume[]>): Map<string, Volume> {
  const valid = new Map<string, Volume>();
  for (const volume of volumes.items()) {
    const isValid = volume.passes(() => {
      checkSource(volume);
      const name = volume.at('name').required().is(dnsLabel);
      if (valid.has(name.value ?? '')) name.duplicate();
    });
    if (isValid && volume.value) valid.set(volume.value.name, volume.value);
  }
  return valid;
}

/** An ephemeral volume's claim is named after the pod and the volume, and is for that volume alone. */
export function checkEphemeralClaims(volumes: Field<Volume[]>, podName: string | undefined): void {
  if (!podName || !volumes.value?.some(({ ephemeral }) => ephemeral)) return;
  const claims = new Set<string>();
  for (const volume of volumes.items().filter(({ value }) => value?.ephemeral && value.name)) {
    const claim = `${podName}-${volume.value?.name}`;
    volume.at('name').is(() => dnsSubdomain(claim).map((fault) => `PVC name ${JSON.stringify(claim)}: ${fault}`));
    claims.add(claim);
  }
  for (const volume of volumes.items()) {
    const name = volume.at('persistentVolumeClaim').at('claimName');
    if (claims.has(name.value ?? ''))
      name.invalid('must not reference a PVC that gets created for an ephemeral volume');
  }
}

function checkSource(volume: Field<Volume>): void {
  const rank = (key: string) => MOUNTED_SOURCES.indexOf(key);
  const [source, ...others] = volume.value ? sourcesOf(volume.value).sort((a, b) => rank(a) - rank(b)) : [];
  // The misspelling is Kubernetes' own.
  for (const other of others)
    volume.child(other.replace('downwardAPI', 'downwarAPI')).forbidden('may not specify more than 1 volume type');
  switch (source) {
    case undefined:
      volume.missing('must specify a volume type');
      break;
    case 'emptyDir': {
      const sizeLimit = volume.at(source).at('sizeLimit');
      if (sizeLimit.value?.startsWith('-')) sizeLimit.forbidden('SizeLimit field must be a valid resource quantity');
      break;
    }
    case 'hostPath':
      checkHostPath(volume.at(source));
      break;
    case 'secret':
      volume.at(source).at('secretName').required();
      checkFiles(volume.at(source));
      break;
    case 'configMap':
      volume.at(source).at('name').required();
      checkFiles(volume.at(source));
      break;
    case 'downwardAPI':
      volume.at(source).at('defaultMode').is(fileMode);
      for (const file of volume.value?.downwardAPI?.items ?? []) checkDownwardFile(volume.at(source).holding(file));
      break;
    case 'projected':
      checkProjected(volume.at(source));
      break;
    case 'persistentVolumeClaim':
      volume.at(source).at('claimName').required();
      break;
    case 'ephemeral':
      volume
        .at(source)
        .at('volumeClaimTemplate')
        .required()
        .ifSet((template) => {
          checkLabels(template.at('metadata').at('labels'));
          checkAnnotations(template.at('metadata').at('annotations'));
          const { labels, annotations, ...others } = template.value?.metadata ?? {};
          for (const key of Object.keys(others)) template.at('metadata').child(key).forbidden('cannot be set');
          checkClaimSpec(template.at('spec'));
        });
      break;
    default:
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
    checkResourceReference(file.at('resourceFieldRef'), true);
  }
  file.at('mode').is(fileMode);
}

function checkProjected(projected: Field<ProjectedVolumeSource>): void {
  projected.at('defaultMode').is(fileMode);
  const paths = new Set<string>();
  for (const source of projected.at('sources').items()) {
    checkProjection(source, projected);
    const { secret, configMap, downwardAPI } = source.value ?? {};
    for (const { path } of [secret, configMap, downwardAPI].flatMap(
      (files): { path: string }[] => files?.items ?? [],
    )) {
      if (path && paths.has(path))
        projected.holding((secret ?? configMap)?.name ?? path).invalid('conflicting duplicate paths');
      paths.add(path);
    }
  }
}

function checkProjection(source: Field<VolumeProjection>, projected: Field<unknown>): void {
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
    token.reportedAt(projected).at('path').required().is(pathInVolume);
  });
  if (Object.keys(source.value ?? {}).length > 1)
    source.forbidden('may not specify more than 1 volume type per source');
}

export function checkMounts(container: Field<Container>, volumes: ReadonlyMap<string, Volume>): void {
  const mounts = container.at('volumeMounts');
  const devices = container.value?.volumeDevices ?? [];
  const [deviceNames, devicePaths] = [
    new Set(devices.map(({ name }) => name)),
    new Set(devices.map(({ devicePath }) => devicePath)),
  ];
  const paths = new Set<string | undefined>();
  for (const mount of mounts.items()) {
    const [name, path] = [mount.at('name'), mount.at('mountPath')];
    if (!volumes.has(name.required().value ?? '')) name.notFound();
    path.required();
    if (paths.has(path.value)) path.invalid('must be unique');
    paths.add(path.value);
    if (deviceNames.has(name.value ?? '')) name.invalid('must not already exist in volumeDevices');
    if (devicePaths.has(path.value ?? '')) path.invalid('must not already exist as a path in volumeDevices');
    if (mount.keysSet(['subPath', 'subPathExpr']).length > 1) {
      mount.at('subPathExpr').invalid('subPathExpr and subPath are mutually exclusive');
    }
    // Kubernetes reports the rest without the mount's index.
    checkMountOptions(mount.reportedAt(mounts), container.value?.securityContext?.privileged);
  }
  if (devices.length > 0) checkDevices(container, volumes, paths);
}

function checkMountOptions(mount: Field<VolumeMount>, isPrivileged: boolean | undefined): void {
  mount.at('subPath').is(descendingPath);
  mount.at('subPathExpr').is(descendingPath);
  const propagation = mount.at('mountPropagation').oneOf(['Bidirectional', 'HostToContainer', 'None']);
  if (propagation.value === 'Bidirectional' && !isPrivileged) {
    propagation.forbidden('Bidirectional mount propagation is available only to privileged containers');
  }
  const recursive = mount.at('recursiveReadOnly').oneOf(['Disabled', 'Enabled', 'IfPossible']);
  if (recursive.value !== 'Enabled' && recursive.value !== 'IfPossible') return;
  if (!mount.value?.readOnly) recursive.forbidden('may only be specified when readOnly is true');
  if ((propagation.value ?? 'None') !== 'None')
    recursive.forbidden('may only be specified when mountPropagation is None or not specified');
}

function checkDevices(
  container: Field<Container>,
  volumes: ReadonlyMap<string, Volume>,
  mountPaths: ReadonlySet<string | undefined>,
): void {
  const mountNames = new Set(container.value?.volumeMounts?.map(({ name }) => name));
  const [names, paths] = [new Set<string | undefined>(), new Set<string | undefined>()];
  for (const device of container.at('volumeDevices').items()) {
    const [name, path] = [device.at('name'), device.at('devicePath')];
    const volume = volumes.get(name.required().value ?? '');
    if (name.isSet && names.has(name.value)) name.invalid('must be unique');
    if (!volume) name.notFound();
    else if (!volume.persistentVolumeClaim && !volume.ephemeral) {
      name.invalid('can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode');
    }
    if (paths.has(path.value)) path.invalid('must be unique');
    path.required().is((text) => noBacksteps(text).map(() => "can not contain backsteps ('..')"));
    if (mountNames.has(name.value ?? '')) name.invalid('must not already exist in volumeMounts');
    if (mountPaths.has(path.value)) path.invalid('must not already exist as a path in volumeMounts');
    names.add(name.value);
    paths.add(path.value);
  }
}
