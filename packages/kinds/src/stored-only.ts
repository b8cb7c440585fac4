// Kinds that nothing in Coracle acts on. They are served so that charts install and other controllers can use them.

import {
  CSIDrivers,
  CSINodes,
  CSIStorageCapacities,
  DeviceClasses,
  ResourceClaims,
  ResourceClaimTemplates,
  ResourceSlices,
  VolumeAttachments,
  VolumeAttributesClasses,
} from '@coracle/api';
import { column, count, flag, table } from './kind/columns.ts';
import { disabled } from './kind/disabled-fields.ts';
import { selectable, specOf, statusOnly, storedOnly } from './kind/served.ts';

const storage = [
  storedOnly(CSIDrivers, {
    defaults(driver) {
      const off = { podInfoOnMount: false, storageCapacity: false, requiresRepublish: false, seLinuxMount: false };
      const modes = { volumeLifecycleModes: ['Persistent'], fsGroupPolicy: 'ReadWriteOnceWithFSType' };
      driver.spec = { attachRequired: true, ...off, ...modes, ...driver.spec };
    },
    dropDisabledFields: disabled('spec.nodeAllocatableUpdatePeriodSeconds'),
    columns: table(
      flag('AttachRequired', ({ spec }) => spec.attachRequired),
      flag('PodInfoOnMount', ({ spec }) => spec.podInfoOnMount),
      flag('StorageCapacity', ({ spec }) => spec.storageCapacity),
      column('TokenRequests', ({ spec }) => spec.tokenRequests?.map(({ audience }) => audience).join(',') ?? '<unset>'),
      flag('RequiresRepublish', ({ spec }) => spec.requiresRepublish),
      column('Modes', ({ spec }) => spec.volumeLifecycleModes?.join(',')),
    ),
  }),
  storedOnly(CSINodes, { columns: table(count('Drivers', ({ spec }) => spec.drivers?.length)) }),
  storedOnly(CSIStorageCapacities),
  storedOnly(VolumeAttachments, {
    dropDisabledFields: disabled('status.attachError.errorCode', 'status.detachError.errorCode'),
    columns: table(
      column('Attacher', ({ spec }) => spec.attacher),
      column('PV', ({ spec }) => spec.source.persistentVolumeName ?? ''),
      column('Node', ({ spec }) => spec.nodeName),
      flag('Attached', ({ status }) => status.attached),
    ),
    subresources: { status: statusOnly },
  }),
  storedOnly(VolumeAttributesClasses, { columns: table(column('DriverName', ({ driverName }) => driverName)) }),
];

const DISABLED_IN_DEVICES = [
  'taints',
  'consumesCounters',
  'nodeName',
  'nodeSelector',
  'allNodes',
  'bindsToNode',
  'bindingConditions',
  'bindingFailureConditions',
  'allowMultipleAllocations',
];

const disabledInRequests = (spec: string) => [
  `${spec}.devices.constraints.distinctAttribute`,
  ...['exactly.tolerations', 'exactly.capacity', 'firstAvailable.tolerations', 'firstAvailable.capacity'].map(
    (path) => `${spec}.devices.requests.${path}`,
  ),
];

const devices = [
  storedOnly(DeviceClasses, {
    dropDisabledFields: disabled('spec.extendedResourceName'),
    generationOf: specOf,
    columns: table(),
  }),
  storedOnly(ResourceClaims, {
    dropDisabledFields: disabled(
      ...disabledInRequests('spec'),
      'status.allocation.allocationTimestamp',
      'status.devices.shareID',
      ...['tolerations', 'shareID', 'consumedCapacity', 'bindingConditions', 'bindingFailureConditions'].map(
        (key) => `status.allocation.devices.results.${key}`,
      ),
    ),
    columns: table(
      column('State', ({ status }) =>
        status.allocation ? `allocated${status.reservedFor ? ',reserved' : ''}` : 'pending',
      ),
    ),
    subresources: { status: statusOnly },
  }),
  storedOnly(ResourceClaimTemplates, {
    dropDisabledFields: disabled(...disabledInRequests('spec.spec')),
    columns: table(),
  }),
  storedOnly(ResourceSlices, {
    dropDisabledFields: disabled(
      'spec.sharedCounters',
      'spec.perDeviceNodeSelection',
      ...DISABLED_IN_DEVICES.map((key) => `spec.devices.${key}`),
    ),
    generationOf: specOf,
    columns: table(
      column('Node', ({ spec }) => spec.nodeName ?? ''),
      column('Driver', ({ spec }) => spec.driver),
      column('Pool', ({ spec }) => spec.pool.name),
    ),
    fields: selectable({ 'spec.nodeName': ({ spec }) => spec.nodeName, 'spec.driver': ({ spec }) => spec.driver }),
  }),
];

export const storedOnlyKinds = [...storage, ...devices];
