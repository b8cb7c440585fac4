import type { HostPathVolumeSource } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { noBacksteps } from '../validation/formats.ts';

const HOST_PATH_TYPES = [
  '',
  'BlockDevice',
  'CharDevice',
  'Directory',
  'DirectoryOrCreate',
  'File',
  'FileOrCreate',
  'Socket',
];

export function checkHostPath(hostPath: Field<HostPathVolumeSource>): void {
  if (hostPath.at('path').required().is(noBacksteps).isSet) hostPath.at('type').oneOf(HOST_PATH_TYPES);
}
