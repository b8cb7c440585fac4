import type { Container, EnvFromSource, EnvVar, ObjectFieldSelector, ResourceFieldSelector } from '@coracle/api';
import type { Field } from '../validation/field.ts';
import { configKey, dnsSubdomain, type Format, qualifiedName, variableName } from '../validation/formats.ts';

const VARIABLE_FIELDS = [
  'metadata.name',
  'metadata.namespace',
  'metadata.uid',
  'spec.nodeName',
  'spec.serviceAccountName',
  'status.hostIP',
  'status.hostIPs',
  'status.podIP',
  'status.podIPs',
];

const resourceFields = ['limits', 'requests'].flatMap((side) =>
  ['cpu', 'ephemeral-storage', 'memory'].map((name) => `${side}.${name}`),
);

const BYTE_DIVISORS = ['1', '1k', '1M', '1G', '1T', '1P', '1E', '1Ki', '1Mi', '1Gi', '1Ti', '1Pi', '1Ei'];

export function checkEnvironment(container: Field<Container>): void {
  for (const variable of container.at('env').items()) {
    variable.at('name').required().is(variableName);
    if (variable.value?.valueFrom) checkValueFrom(variable);
  }
  const sources = container.at('envFrom');
  for (const source of sources.items()) checkEnvFrom(source, sources.holding(''));
}

function checkValueFrom(variable: Field<EnvVar>): void {
  const source = variable.at('valueFrom');
  source.at('fieldRef').ifSet((reference) => checkFieldReference(reference, VARIABLE_FIELDS));
  source.at('resourceFieldRef').ifSet(checkResourceReference);
  for (const reference of [source.at('configMapKeyRef'), source.at('secretKeyRef')]) {
    if (!reference.isSet) continue;
    reference.at('name').mustBe(dnsSubdomain);
    reference.at('key').required().is(configKey);
  }
  const count = source.keysSet(['fieldRef', 'resourceFieldRef', 'configMapKeyRef', 'secretKeyRef']).length;
  const whole = source.holding('');
  if (count === 0)
    whole.invalid('must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef` or `secretKeyRef`');
  else if (variable.value?.value) whole.invalid('may not be specified when `value` is not empty');
  else if (count > 1) whole.invalid('may not have more than one field specified at a time');
}

/** Kubernetes checks it as the prefix of a name, which may end in a dash. */
const sourceName: Format = (name) => dnsSubdomain(name.replace(/.-$/s, 'a'));

function checkEnvFrom(source: Field<EnvFromSource>, list: Field<string>): void {
  source.at('prefix').is(variableName);
  const chosen = source.keysSet(['configMapRef', 'secretRef']);
  for (const key of chosen) source.at(key).at('name').required().is(sourceName);
  if (chosen.length === 0) list.invalid('must specify one of: `configMapRef` or `secretRef`');
  if (chosen.length > 1) list.invalid('may not have more than one field specified at a time');
}

const podFields = new Set([
  ...VARIABLE_FIELDS,
  'metadata.labels',
  'metadata.annotations',
  'spec.restartPolicy',
  'spec.schedulerName',
  'status.phase',
]);

export function checkFieldReference(reference: Field<ObjectFieldSelector>, supported: string[]): void {
  const path = reference.at('fieldPath').required();
  if (!path.value) return;
  const [, map, key = ''] = /^metadata\.(labels|annotations)\['(.*)'\]$/s.exec(path.value) ?? [];
  const version = reference.value?.apiVersion;
  if (version !== 'v1') path.invalid(`error converting fieldPath: unsupported pod version: ${version}`);
  else if (map) reference.holding(key).mustBe((name) => qualifiedName(map === 'labels' ? name : name.toLowerCase()));
  // The old name of the field is still taken.
  else if (path.value === 'spec.host') path.holding('spec.nodeName').oneOf(supported);
  else if (podFields.has(path.value)) path.oneOf(supported);
  else path.invalid(`error converting fieldPath: field label not supported: ${path.value}`);
}

export function checkResourceReference(reference: Field<ResourceFieldSelector>, isInVolume = false): void {
  const resource = reference.at('resource');
  const name = /^(?:limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.*)$/.exec(resource.value ?? '')?.[1];
  if (isInVolume && !reference.value?.containerName) reference.at('containerName').missing();
  else if (!name) resource.required().oneOf(resourceFields);
  const divisor = reference.value?.divisor ?? '0';
  if (divisor === '0' || !name) return;
  const fault = resource.reportedAt(reference.child('divisor'));
  if (name === 'cpu') {
    if (divisor !== '1' && divisor !== '1m')
      fault.invalid("only divisor's values 1m and 1 are supported with the cpu resource");
  } else if (!BYTE_DIVISORS.includes(divisor)) {
    const what = name.replace('ephemeral-storage', 'local ephemeral storage').replace(/^hugepages-.*/s, 'hugepages');
    fault.invalid(`only divisor's values ${BYTE_DIVISORS.join(', ')} are supported with the ${what} resource`);
  }
}
