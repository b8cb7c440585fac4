import type { PodDNSConfig, PodSpec, PodTemplateSpec } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import {
  between,
  dnsLabel,
  dnsSubdomain,
  type Format,
  ipAddress,
  qualifiedName,
  underscoredSubdomain,
} from '../validation/formats.ts';
import { checkAnnotations } from '../validation/metadata.ts';
import { checkLabels } from '../validation/selectors.ts';
import { checkAnnotationValues, checkProfilesAgree } from './annotations.ts';
import { checkContainers } from './containers.ts';
import { checkOperatingSystem } from './operating-system.ts';
import { checkPodResources, checkRequirements, checkResourceClaims } from './resources.ts';
import { checkScheduling } from './scheduling.ts';
import { checkPodSecurity } from './security.ts';
import { checkVolumes } from './volumes.ts';

export function checkTemplate(template: Field<PodTemplateSpec>): void {
  // Kubernetes leaves `metadata` out of these two paths.
  checkLabels(template.at('metadata').at('labels').reportedAt(template.child('labels')));
  const annotations = template.at('metadata').at('annotations').reportedAt(template.child('annotations'));
  checkAnnotations(annotations);
  checkAnnotationValues(annotations, template.value?.spec);
  checkProfilesAgree(annotations.value, template.at('spec'));
  checkPodSpec(template.at('spec'));
  template.at('spec').at('ephemeralContainers').absent('ephemeral containers not allowed in pod template');
}

export function checkPodSpec(spec: Field<PodSpec>): void {
  const claims = checkResourceClaims(spec.at('resourceClaims'));
  checkContainers(spec, checkVolumes(spec.at('volumes')), claims);
  checkPodResources(spec, claims);
  spec.at('overhead').ifSet((overhead) => checkRequirements(overhead.holding({ limits: overhead.value })));
  spec.at('restartPolicy').oneOf(['Always', 'OnFailure', 'Never']);
  checkPodSecurity(spec);
  checkScheduling(spec);
  checkDns(spec);
  for (const key of ['serviceAccountName', 'nodeName', 'priorityClassName', 'runtimeClassName'] as const) {
    spec.at(key).is(dnsSubdomain);
  }
  for (const gate of spec.at('readinessGates').items()) gate.at('conditionType').mustBe(qualifiedName);
  spec.at('activeDeadlineSeconds').is(between(1, 2 ** 31 - 1));
  checkPreemptionPolicy(spec.at('preemptionPolicy'));
  checkOperatingSystem(spec);
}

/** These values are written into a pod's `resolv.conf` and `hosts`. */
function checkDns(spec: Field<PodSpec>): void {
  const policy = spec.at('dnsPolicy').oneOf(['ClusterFirstWithHostNet', 'ClusterFirst', 'Default', 'None']).value;
  const config = spec.at('dnsConfig');
  const nameservers = config.at('nameservers');
  if (policy !== 'None' || nameservers.isSet) checkDnsConfig(config);
  else if (config.isSet) nameservers.missing('must provide at least one DNS nameserver when `dnsPolicy` is None');
  else config.missing('must provide `dnsConfig` when `dnsPolicy` is None');

  spec.at('hostname').is(dnsLabel);
  spec.at('subdomain').is(dnsLabel);
  for (const alias of spec.at('hostAliases').items()) {
    alias.at('ip').mustBe(ipAddress);
    for (const hostname of alias.at('hostnames').items()) hostname.mustBe(dnsSubdomain);
  }
}

function checkDnsConfig(config: Field<PodDNSConfig>): void {
  const [nameservers, searches] = [config.at('nameservers'), config.at('searches')];
  if (nameservers.length > 3) nameservers.invalid('must not have more than 3 nameservers');
  for (const nameserver of nameservers.items()) nameserver.mustBe(ipAddress);
  if (searches.length > 32) searches.invalid('must not have more than 32 search paths');
  if ((searches.value?.join(' ').length ?? 0) > 2048) {
    searches.invalid('must not have more than 2048 characters (including spaces) in the search list');
  }
  for (const search of searches.items()) search.mustBe(searchDomain);
  for (const option of config.at('options').items()) if (!option.value?.name) option.missing('must not be empty');
}

/** Unlike other names, it may be the root, end in a dot and hold underscores. */
const searchDomain: Format = (domain) => (domain === '.' ? [] : underscoredSubdomain(domain.replace(/\.$/, '')));

export function checkPreemptionPolicy(policy: Field<string>): void {
  if (policy.value !== undefined) policy.required().oneOf(['PreemptLowerPriority', 'Never']);
}
