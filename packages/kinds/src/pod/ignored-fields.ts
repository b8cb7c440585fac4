import type { Container, PodSpec, ResourceRequirements } from '@coracle/api';
import { ignoredFields, notActedOn } from '../kind/served.ts';
import { ignoredInClaim } from '../storage/claim.ts';
import { MOUNTED_SOURCES, sourcesOf } from './volumes.ts';

/** A warning for each thing in a pod's spec that no node does. */
export function ignoredInPodSpec(spec: PodSpec, path: string): string[] {
  const { securityContext = {}, volumes = [] } = spec;
  const inVolumes = volumes.flatMap((volume, index) => {
    const at = `${path}.volumes[${index}]`;
    const unknown = sourcesOf(volume).filter((source) => !MOUNTED_SOURCES.includes(source));
    return [
      ...unknown.map((source) => notActedOn(`${at}.${source}`)),
      ...ignoredFields(at, { 'emptyDir.medium': volume.emptyDir?.medium?.startsWith('HugePages') }),
      ...ignoredInClaim(volume.ephemeral?.volumeClaimTemplate?.spec, `${at}.ephemeral.volumeClaimTemplate.spec`),
    ];
  });
  const inContainers = (['initContainers', 'containers', 'ephemeralContainers'] as const).flatMap((key) =>
    (spec[key] ?? []).flatMap((container, index) => ignoredInContainer(container, `${path}.${key}[${index}]`)),
  );
  return [
    ...ignoredFields(path, {
      resourceClaims: spec.resourceClaims,
      hostUsers: spec.hostUsers === false,
      'securityContext.windowsOptions': isFilled(securityContext.windowsOptions),
      'securityContext.seLinuxChangePolicy': securityContext.seLinuxChangePolicy,
    }),
    ...ignoredInResources(spec.resources, `${path}.resources`),
    ...inVolumes,
    ...inContainers,
  ];
}

export function ignoredInContainer({ volumeDevices, securityContext, resources }: Container, path: string): string[] {
  return [
    ...ignoredFields(path, {
      volumeDevices,
      'securityContext.procMount': securityContext?.procMount === 'Unmasked',
      'securityContext.windowsOptions': isFilled(securityContext?.windowsOptions),
    }),
    ...ignoredInResources(resources, `${path}.resources`),
  ];
}

function ignoredInResources(resources: ResourceRequirements | undefined, path: string): string[] {
  const { claims, limits = {} } = resources ?? {};
  // A request for huge pages needs an equal limit.
  const hugePages = Object.keys(limits).filter((name) => name.startsWith('hugepages-'));
  return [...ignoredFields(path, { claims }), ...hugePages.map((name) => notActedOn(`${path}.limits[${name}]`))];
}

/** Charts often leave an empty object. */
const isFilled = (options: object = {}) => Object.keys(options).length > 0;
