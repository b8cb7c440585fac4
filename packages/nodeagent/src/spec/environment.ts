import type { EnvFromSource, EnvVarSource, Pod, Service } from '@coracle/api';
import type { ContainerSpec } from '../model/pod.ts';
import type { SourceKind, SourceReader } from '../model/sources.ts';
import { podField, resourceField } from './downward.ts';
import { Variables } from './variables.ts';

export interface EnvironmentInputs {
  pod: Pod;
  sources: SourceReader;
  /** At least those of the pod's namespace, and `default/kubernetes`. */
  services: readonly Service[];
  allocatable: Record<string, string>;
}

/** Services, then `envFrom`, then `env`: the later wins. */
export async function containerEnvironment(container: ContainerSpec, inputs: EnvironmentInputs): Promise<Variables> {
  const environment = new Variables();
  for (const service of linkedServices(inputs.pod, inputs.services)) {
    for (const [name, value] of variablesOf(service)) environment.set(name, value);
  }
  for (const source of container.envFrom ?? []) {
    for (const [key, value] of await readWhole(source, inputs.sources)) {
      environment.set(`${source.prefix ?? ''}${key}`, value.toString());
    }
  }
  for (const { name, value = '', valueFrom } of container.env ?? []) {
    if (valueFrom) {
      const found = await readValue(valueFrom, container, inputs);
      if (found !== undefined) environment.set(name, found);
    } else environment.setExpanded(name, value);
  }
  return environment;
}

async function readWhole({ configMapRef, secretRef }: EnvFromSource, sources: SourceReader) {
  const reference = configMapRef ?? secretRef ?? {};
  return (await sources.read(configMapRef ? 'ConfigMap' : 'Secret', reference))?.text ?? [];
}

async function readValue(from: EnvVarSource, container: ContainerSpec, inputs: EnvironmentInputs) {
  const { pod, allocatable, sources } = inputs;
  if (from.fieldRef) return podField(pod, from.fieldRef.fieldPath);
  if (from.resourceFieldRef) {
    const containerName = from.resourceFieldRef.containerName || container.name;
    return resourceField(pod, { ...from.resourceFieldRef, containerName }, allocatable);
  }
  const reference = from.configMapKeyRef ?? from.secretKeyRef;
  if (!reference) throw new Error('this node supports no such source for an environment variable');
  const kind: SourceKind = from.configMapKeyRef ? 'ConfigMap' : 'Secret';
  const value = (await sources.read(kind, reference))?.text.get(reference.key);
  if (value || reference.optional) return value?.toString();
  throw new Error(`couldn't find key ${reference.key} in ${kind} ${pod.metadata.namespace}/${reference.name}`);
}

function linkedServices(pod: Pod, services: readonly Service[]): Service[] {
  const isApi = ({ metadata }: Service) => metadata.namespace === 'default' && metadata.name === 'kubernetes';
  const isLinked = ({ metadata }: Service) =>
    pod.spec.enableServiceLinks !== false && metadata.namespace === pod.metadata.namespace;
  return [...services.filter(isApi), ...services.filter(isLinked)];
}

function variablesOf({ metadata, spec }: Service): [string, string][] {
  const { clusterIP: ip, ports = [] } = spec;
  const [first] = ports;
  if (!ip || ip === 'None' || !first) return [];
  const shout = (name: string) => name.toUpperCase().replaceAll('-', '_');
  const variables: [string, string | number][] = [
    ['SERVICE_HOST', ip],
    ['SERVICE_PORT', first.port],
    ['PORT', `${first.protocol.toLowerCase()}://${ip}:${first.port}`],
  ];
  for (const { name, port, protocol } of ports) {
    const [link, scheme] = [`PORT_${port}_${protocol}`, protocol.toLowerCase()];
    if (name) variables.push([`SERVICE_PORT_${shout(name)}`, port]);
    variables.push(
      [link, `${scheme}://${ip}:${port}`],
      [`${link}_PROTO`, scheme],
      [`${link}_PORT`, port],
      [`${link}_ADDR`, ip],
    );
  }
  return variables.map(([suffix, value]) => [`${shout(metadata.name)}_${suffix}`, String(value)]);
}
