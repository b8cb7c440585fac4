import type { Container, PodSpec } from '@coracle/api';
import { isWhole } from '../kind/quantities.ts';
import { notActedOn } from '../kind/served.ts';
import { dnsLabel } from '../validation/formats.ts';
import { MOUNTED_SOURCES, sourcesOf } from './volumes.ts';

const IDLE_POD_FIELDS = ['resourceClaims', 'hostnameOverride'] as const;
const IDLE_CONTAINER_FIELDS = ['volumeDevices', 'restartPolicyRules'] as const;

/** What is valid, but will not do what its author probably expects. */
export function podWarnings(spec: PodSpec | undefined, path: string): string[] {
  if (!spec) return [];
  const warnings = IDLE_POD_FIELDS.filter((key) => spec[key]).map((key) => notActedOn(`${path}.${key}`));
  for (const [index, volume] of (spec.volumes ?? []).entries()) {
    const unknown = sourcesOf(volume).filter((source) => !MOUNTED_SOURCES.includes(source));
    warnings.push(...unknown.map((source) => notActedOn(`${path}.volumes[${index}].${source}`)));
  }
  for (const key of ['initContainers', 'containers'] as const) {
    warnings.push(...(spec[key] ?? []).flatMap((each, index) => containerWarnings(each, `${path}.${key}[${index}]`)));
  }
  return [...warnings, ...placementWarnings(spec, path)];
}

export function hostnameWarnings(name: string, usedIn: string): string[] {
  const faults = dnsLabel(name);
  if (faults.length === 0) return [];
  return [
    `metadata.name: this is used in ${usedIn}, which can result in surprising behavior; a DNS label is recommended: [${faults.join(' ')}]`,
  ];
}

function* placementWarnings({ nodeSelector = {}, affinity }: PodSpec, path: string): Iterable<string> {
  for (const key of Object.keys(nodeSelector).filter((key) => /^beta\.kubernetes\.io\/(os|arch)$/.test(key))) {
    yield `${path}.nodeSelector[${key}]: deprecated since v1.14; use "${key.replace('beta.', '')}" instead`;
  }
  const required = 'requiredDuringSchedulingIgnoredDuringExecution';
  for (const side of ['podAffinity', 'podAntiAffinity'] as const) {
    for (const [index, term] of (affinity?.[side]?.[required] ?? []).entries()) {
      if (term.labelSelector) continue;
      yield `${path}.affinity.${side}.${required}[${index}].labelSelector: a null labelSelector results in matching no pod`;
    }
  }
}

function containerWarnings(container: Container, path: string): string[] {
  const { resources, env = [] } = container;
  const warnings = IDLE_CONTAINER_FIELDS.filter((key) => container[key]).map((key) => notActedOn(`${path}.${key}`));
  for (const side of ['limits', 'requests'] as const) {
    // `128m` is a common slip for `128Mi`.
    const memory = resources?.[side]?.memory;
    if (!memory?.endsWith('m') || isWhole(memory)) continue;
    warnings.push(
      `${path}.resources.${side}[memory]: fractional byte value "${memory}" is invalid, must be an integer`,
    );
  }
  const defined = new Set<string>();
  for (const [index, { name, value }] of env.entries()) {
    if (defined.has(name) && !value?.includes(`$(${name})`)) {
      warnings.push(
        `${path}.env[${index}]: hides previous definition of "${name}", which may be dropped when using apply`,
      );
    }
    defined.add(name);
  }
  return warnings;
}
