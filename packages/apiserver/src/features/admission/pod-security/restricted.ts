// What the restricted standard adds to the baseline. Coracle runs only Linux, so `spec.os` excuses nothing.
import type { Volume } from '@coracle/api';
import { addedCapabilities, capabilities, hostPathVolumes, seccomp } from './baseline.ts';
import { type Check, containersWhere, naming, podOrContainersWhere, quoted } from './check.ts';

const harmlessVolumeFields = new Set(
  'name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret'.split(' '),
);

const restrictedTypes = (volume: Volume) =>
  Object.entries(volume).flatMap(([field, source]) => (source && !harmlessVolumeFields.has(field) ? field : []));

const onPodOrEach = (containers: string | undefined) => containers && `pod or ${containers}`;

export const restricted: readonly Check[] = [
  {
    reason: 'allowPrivilegeEscalation != false',
    since: 8,
    find: (pod) => [
      containersWhere(
        pod,
        (context) => context.allowPrivilegeEscalation !== false,
        'must set securityContext.allowPrivilegeEscalation=false',
      ),
    ],
  },
  {
    reason: 'unrestricted capabilities',
    since: 22,
    replaces: capabilities,
    find: (pod) => [
      containersWhere(
        pod,
        (context) => !context.capabilities?.drop?.includes('ALL'),
        'must set securityContext.capabilities.drop=["ALL"]',
      ),
      addedCapabilities(pod, new Set(['NET_BIND_SERVICE'])),
    ],
  },
  {
    reason: 'restricted volume types',
    replaces: hostPathVolumes,
    find({ spec: { volumes = [] } }) {
      const culprits = volumes.filter((volume) => restrictedTypes(volume).length > 0);
      return [
        naming(
          'volume',
          culprits,
          `${culprits.length > 1 ? 'use' : 'uses'} restricted volume type ${quoted(culprits.flatMap(restrictedTypes))}`,
        ),
      ];
    },
  },
  {
    reason: 'runAsNonRoot != true',
    find: (pod) => [
      podOrContainersWhere(
        pod,
        (context) => context.runAsNonRoot === false,
        'must not set securityContext.runAsNonRoot=false',
      ) ||
        (!pod.spec.securityContext?.runAsNonRoot &&
          onPodOrEach(
            containersWhere(pod, (context) => !context.runAsNonRoot, 'must set securityContext.runAsNonRoot=true'),
          )),
    ],
  },
  {
    reason: 'runAsUser=0',
    since: 23,
    find: (pod) => [podOrContainersWhere(pod, (context) => context.runAsUser === 0, 'must not set runAsUser=0')],
  },
  {
    reason: 'seccompProfile',
    since: 19,
    replaces: seccomp,
    find(pod) {
      const unconfined = seccomp.find(pod).filter(Boolean);
      if (unconfined.length > 0 || pod.spec.securityContext?.seccompProfile) return unconfined;
      const rest = 'must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost"';
      return [onPodOrEach(containersWhere(pod, (context) => !context.seccompProfile, rest))];
    },
  },
];
