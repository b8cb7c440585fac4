import type { Service } from '@coracle/api';
import { addressWarnings, rangeWarnings } from '../kind/deprecations.ts';
import { notActedOn } from '../kind/served.ts';
import { TOPOLOGY_HINTS, TOPOLOGY_MODE } from './validation.ts';

const IDLE_FIELDS = ['trafficDistribution'] as const;

/** What is valid, but has no effect on a Service of this type. */
export function serviceWarnings({ metadata, spec }: Service): string[] {
  const warnings = IDLE_FIELDS.filter((key) => spec[key]).map((key) => notActedOn(`spec.${key}`));
  if (/^auto$/i.test(metadata.annotations?.[TOPOLOGY_MODE] ?? ''))
    warnings.push(notActedOn(`the annotation ${TOPOLOGY_MODE}`));
  if (spec.clusterIP === 'None') {
    if (spec.loadBalancerIP) warnings.push('spec.loadBalancerIP is ignored for headless services');
    if (spec.externalIPs) warnings.push('spec.externalIPs is ignored for headless services');
    if (spec.sessionAffinity !== 'None') warnings.push('spec.SessionAffinity is ignored for headless services');
  }
  if (spec.type === 'ExternalName') {
    if (spec.externalIPs) warnings.push('spec.externalIPs is ignored when spec.type is "ExternalName"');
  } else if (spec.externalName) {
    warnings.push('spec.externalName is ignored when spec.type is not "ExternalName"');
  }
  if (metadata.annotations?.[TOPOLOGY_HINTS] !== undefined)
    warnings.push(`annotation ${TOPOLOGY_HINTS} is deprecated, please use ${TOPOLOGY_MODE} instead`);
  const { externalIPs = [], loadBalancerIP, loadBalancerSourceRanges = [] } = spec;
  return [
    ...warnings,
    ...externalIPs.flatMap((address, index) => addressWarnings(address, `spec.externalIPs[${index}]`)),
    ...addressWarnings(loadBalancerIP, 'spec.loadBalancerIP'),
    ...loadBalancerSourceRanges.flatMap((range, index) =>
      rangeWarnings(range, `spec.loadBalancerSourceRanges[${index}]`),
    ),
  ];
}
