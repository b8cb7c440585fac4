// A pod has three lists of containers, and most rules hold for all of them.
import type { Container, PodSpec } from '@coracle/api';
import type { Field } from '../validation/field.ts';

export function containersIn(spec: Field<PodSpec>): Field<Container>[] {
  return [
    ...spec.at('initContainers').items(),
    ...spec.at('containers').items(),
    ...spec.at('ephemeralContainers').items(),
  ];
}

export function containersOf(spec: PodSpec | undefined): Container[] {
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? []), ...(spec?.ephemeralContainers ?? [])];
}
