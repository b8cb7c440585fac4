import type { Container, ContainerPort, NodeAffinity, PodSpec, PodTemplateSpec } from '@coracle/api';
import { addressWarnings, nodeLabelWarnings, nodeTermWarnings } from '../kind/deprecations.ts';
import { fractionWarnings } from '../kind/quantities.ts';
import { dnsLabel, labelValue } from '../validation/formats.ts';
import { annotationWarnings } from './annotations.ts';
import { ignoredInPodSpec } from './ignored-fields.ts';
import { volumeWarnings } from './volume-warnings.ts';

/** What is valid, but will not do what its author probably expects. `prefix` leads to the pod or template. */
export function podWarnings(pod: Partial<PodTemplateSpec> | undefined, prefix: string): string[] {
  const spec = pod?.spec;
  if (!spec) return [];
  const path = `${prefix}spec`;
  const warnings = ignoredInPodSpec(spec, path);
  const containers = (['initContainers', 'containers'] as const).flatMap((key) =>
    (spec[key] ?? []).map((container, index): Placed => [container, `${path}.${key}[${index}]`]),
  );
  if ((spec.terminationGracePeriodSeconds ?? 0) < 0) {
    warnings.push(
      `${path}.terminationGracePeriodSeconds: must be >= 0; negative values are invalid and will be treated as 1`,
    );
  }
  return [
    ...warnings,
    ...annotationWarnings(pod, prefix),
    ...(spec.volumes ?? []).flatMap((volume, index) => [...volumeWarnings(volume, `${path}.volumes[${index}]`)]),
    ...containers.flatMap(containerWarnings),
    ...portWarnings(containers),
    ...fractionWarnings(spec.overhead, `${path}.overhead`),
    ...repetitionWarnings(spec, path),
    ...placementWarnings(spec, path),
    ...(spec.dnsConfig?.nameservers ?? []).flatMap((ip, index) =>
      addressWarnings(ip, `${path}.dnsConfig.nameservers[${index}]`),
    ),
    ...(spec.hostAliases ?? []).flatMap(({ ip }, index) => addressWarnings(ip, `${path}.hostAliases[${index}].ip`)),
  ];
}

type Placed = [container: Container, path: string];

function* repetitionWarnings({ hostAliases = [], imagePullSecrets = [] }: PodSpec, path: string): Iterable<string> {
  const [addresses, names] = [new Set<string>(), new Set<string>()];
  for (const [index, { ip }] of hostAliases.entries()) {
    if (addresses.has(ip)) yield `${path}.hostAliases[${index}].ip: duplicate ip "${ip}"`;
    addresses.add(ip);
  }
  for (const [index, { name = '' }] of imagePullSecrets.entries()) {
    if (names.has(name)) yield `${path}.imagePullSecrets[${index}].name: duplicate name "${name}"`;
    if (!name) yield `${path}.imagePullSecrets[${index}].name: invalid empty name ""`;
    names.add(name);
  }
}

/** Each port is compared only with the first of its name, and the first of its number. */
function* portWarnings(containers: Placed[]): Iterable<string> {
  const named = new Map<string, string>();
  const numbered = new Map<string, { port: ContainerPort; at: string }>();
  for (const [{ ports = [] }, path] of containers) {
    for (const [index, port] of ports.entries()) {
      const at = `${path}.ports[${index}]`;
      if (port.hostIP && !port.hostPort) yield `${at}: hostIP set without hostPort: ${portText(port)}`;
      const number = `${port.containerPort}/${port.protocol}`;
      const other = numbered.get(number);
      const clash = other && clashOf(port, other.port);
      if (clash) yield `${at}: ${clash} port definition with ${other.at}`;
      if (!other) numbered.set(number, { port, at });
      const namesake = port.name && named.get(port.name);
      if (namesake)
        yield `${at}: duplicate port name "${port.name}" with ${namesake}, services and probes that select ports by name will use ${namesake}`;
      else if (port.name) named.set(port.name, at);
    }
  }
}

const portText = ({ name = '', containerPort, protocol, hostIP }: ContainerPort) =>
  `{Name:${name} HostPort:0 ContainerPort:${containerPort} Protocol:${protocol} HostIP:${hostIP}}`;

function clashOf(a: ContainerPort, b: ContainerPort): string | undefined {
  if (a.hostPort === b.hostPort && a.hostIP === b.hostIP) return 'duplicate';
  if (!a.hostPort || !b.hostPort) return 'overlapping';
  return a.hostPort === b.hostPort && !a.hostIP !== !b.hostIP ? 'dangerously ambiguous' : undefined;
}

export function hostnameWarnings(name: string, usedIn: string): string[] {
  const faults = dnsLabel(name);
  if (faults.length === 0) return [];
  return [
    `metadata.name: this is used in ${usedIn}, which can result in surprising behavior; a DNS label is recommended: [${faults.join(' ')}]`,
  ];
}

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

function* nodeAffinityWarnings(affinity: NodeAffinity, path: string): Iterable<string> {
  for (const [index, term] of (affinity[REQUIRED]?.nodeSelectorTerms ?? []).entries())
    yield* nodeTermWarnings(term, `${path}.${REQUIRED}.nodeSelectorTerms[${index}]`);
  for (const [index, { preference }] of (affinity[PREFERRED] ?? []).entries()) {
    const at = `${path}.${PREFERRED}[${index}].preference`;
    yield* nodeTermWarnings(preference, at);
    // In a required term, such a value is refused.
    for (const [place, { values = [] }] of (preference.matchExpressions ?? []).entries()) {
      yield* values.flatMap((value, item) =>
        labelValue(value).map(
          (fault) => `${at}.matchExpressions[${place}].values[${item}]: ${value} is invalid, ${fault}`,
        ),
      );
    }
  }
}

function* placementWarnings(spec: PodSpec, path: string): Iterable<string> {
  const { nodeSelector = {}, affinity, topologySpreadConstraints = [] } = spec;
  for (const key of Object.keys(nodeSelector)) yield* nodeLabelWarnings(key, `${path}.nodeSelector[${key}]:`);
  yield* nodeAffinityWarnings(affinity?.nodeAffinity ?? {}, `${path}.affinity.nodeAffinity`);
  const matchesNothing = 'labelSelector: a null labelSelector results in matching no pod';
  for (const [index, { labelSelector, topologyKey }] of topologySpreadConstraints.entries()) {
    yield* nodeLabelWarnings(topologyKey, `${path}.topologySpreadConstraints[${index}].topologyKey: ${topologyKey} is`);
    if (!labelSelector) yield `${path}.topologySpreadConstraints[${index}].${matchesNothing}`;
  }
  for (const side of ['podAffinity', 'podAntiAffinity'] as const) {
    for (const [index, term] of (affinity?.[side]?.[REQUIRED] ?? []).entries()) {
      if (!term.labelSelector) yield `${path}.affinity.${side}.${REQUIRED}[${index}].${matchesNothing}`;
    }
    for (const [index, { podAffinityTerm }] of (affinity?.[side]?.[PREFERRED] ?? []).entries()) {
      if (!podAffinityTerm.labelSelector)
        yield `${path}.affinity.${side}.${PREFERRED}[${index}].podAffinityTerm.${matchesNothing}`;
    }
  }
}

function containerWarnings([{ resources, env = [] }, path]: Placed): string[] {
  const warnings = [
    ...fractionWarnings(resources?.limits, `${path}.resources.limits`),
    ...fractionWarnings(resources?.requests, `${path}.resources.requests`),
  ];
  const defined = new Set<string>();
  for (const [index, { name, value }] of env.entries()) {
    if (defined.has(name) && (value === `$(${name})` || !value?.includes(`$(${name})`))) {
      warnings.push(
        `${path}.env[${index}]: hides previous definition of "${name}", which may be dropped when using apply`,
      );
    }
    defined.add(name);
  }
  return warnings;
}
