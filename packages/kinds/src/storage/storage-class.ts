import { equalJson, LOCAL_PROVISIONER, type StorageClass, StorageClasses } from '@coracle/api';
import { column, nameColumn, table } from '../kind/columns.ts';
import { nodeLabelWarnings } from '../kind/deprecations.ts';
import { builtIn, ignoredFields } from '../kind/served.ts';
import { validating } from '../validation/field.ts';
import { qualifiedName } from '../validation/formats.ts';
import { checkTopologyTerms } from '../validation/selectors.ts';

export const storageClassKind = builtIn(StorageClasses, {
  defaults(storageClass) {
    storageClass.reclaimPolicy ??= 'Delete';
    storageClass.volumeBindingMode ??= 'Immediate';
  },
  validate: validating((root, old) => {
    root
      .at('provisioner')
      .required()
      .is((name) => qualifiedName(name.toLowerCase()));
    if (root.value?.reclaimPolicy) root.at('reclaimPolicy').oneOf(['Delete', 'Retain']);
    checkTopologyTerms(root.at('allowedTopologies'));
    root.at('volumeBindingMode').oneOf(['Immediate', 'WaitForFirstConsumer']);
    if (!old) return;
    for (const key of ['parameters', 'provisioner', 'reclaimPolicy'] as const) {
      if (!equalJson(root.value?.[key], old[key])) root.at(key).forbidden(`updates to ${key} are forbidden.`);
    }
    root.at('volumeBindingMode').unchanged(old.volumeBindingMode);
  }),
  warnings: ({ provisioner, parameters, mountOptions, allowVolumeExpansion, allowedTopologies }) => [
    ...topologyWarnings(allowedTopologies),
    ...ignoredFields('', {
      parameters: provisioner === LOCAL_PROVISIONER && parameters,
      mountOptions,
      allowVolumeExpansion,
    }),
  ],
  deletion: { returnsObject: true },
  columns: table<StorageClass>(
    column('Provisioner', ({ provisioner }) => provisioner),
    column('ReclaimPolicy', ({ reclaimPolicy }) => reclaimPolicy),
    column('VolumeBindingMode', ({ volumeBindingMode }) => volumeBindingMode),
    column('AllowVolumeExpansion', ({ allowVolumeExpansion }) => allowVolumeExpansion ?? false),
  ).with(0, { ...nameColumn, cell: nameText }),
});

function topologyWarnings(allowedTopologies: StorageClass['allowedTopologies'] = []): string[] {
  return allowedTopologies.flatMap(({ matchLabelExpressions = [] }, index) =>
    matchLabelExpressions.flatMap(({ key }, at) =>
      nodeLabelWarnings(key, `allowedTopologies[${index}].matchLabelExpressions[${at}].key:`),
    ),
  );
}

function nameText({ metadata: { name, annotations } }: StorageClass): string {
  return annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true' ? `${name} (default)` : name;
}
