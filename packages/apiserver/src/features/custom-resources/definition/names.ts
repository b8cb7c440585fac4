// Within a group, a name belongs to the definition that asked first. Accepted names are claims, so that
// two definitions which are created at once cannot both have one.

import {
  type CustomResourceDefinition,
  type CustomResourceDefinitionNames,
  type CustomResourceDefinitionStatus,
  isConditionTrue,
  type Resource,
  setCondition,
  splitApiVersion,
} from '@coracle/api';
import { caBundleFaults } from './ca-bundle.ts';

/** Kinds and resource names are two separate spaces. */
const PARTS = [
  { part: 'plural', space: 'resource', reason: 'PluralConflict' },
  { part: 'singular', space: 'resource', reason: 'SingularConflict' },
  { part: 'shortNames', space: 'resource', reason: 'ShortNamesConflict' },
  { part: 'kind', space: 'kind', reason: 'KindConflict' },
  { part: 'listKind', space: 'kind', reason: 'ListKindConflict' },
] as const;

const listOf = (names: string | string[] | undefined) => [names ?? []].flat().filter(Boolean);
const claimOn = (group: string, space: string, name: string) => `custom-${space}/${group}/${name}`;

export function claimedNames({ spec, status }: CustomResourceDefinition): string[] {
  const claims = PARTS.flatMap(({ part, space }) =>
    listOf(status.acceptedNames?.[part]).map((name) => claimOn(spec.group, space, name)),
  );
  return [...new Set(claims)];
}

/** What a built-in kind would claim, if it had a definition. */
export function claimsOfResource({ apiVersion, plural, kind }: Resource): string[] {
  const { group } = splitApiVersion(apiVersion);
  return [claimOn(group, 'resource', plural), claimOn(group, 'kind', kind)];
}

/** Accepts each requested name that is free. A definition is established once all have been, and then stays so. */
export function statusWithNames(
  { spec, status }: CustomResourceDefinition,
  isTaken: (claim: string) => boolean,
): CustomResourceDefinitionStatus {
  const acceptedNames: CustomResourceDefinitionNames = { ...status.acceptedNames, categories: spec.names.categories };
  let accepted = { status: 'True', reason: 'NoConflicts', message: 'no conflicts found' };
  for (const { part, space, reason } of PARTS) {
    const taken = listOf(spec.names[part]).find((name) => isTaken(claimOn(spec.group, space, name)));
    if (taken) accepted = { status: 'False', reason, message: `"${taken}" is already in use` };
    else Object.assign(acceptedNames, { [part]: spec.names[part] });
  }
  const established = establishment({ spec, status }, accepted.status === 'True');
  const conditions = setCondition(status.conditions, { type: 'NamesAccepted', ...accepted });
  return { ...status, acceptedNames, conditions: setCondition(conditions, { type: 'Established', ...established }) };
}

function establishment({ spec, status }: Pick<CustomResourceDefinition, 'spec' | 'status'>, hasNames: boolean) {
  const established = {
    status: 'True',
    reason: 'InitialNamesAccepted',
    message: 'the initial names have been accepted',
  };
  if (isConditionTrue(status.conditions, 'Established')) return established;
  if (!hasNames) return { status: 'False', reason: 'NotAccepted', message: 'not all names are accepted' };
  if (caBundleFaults(spec).length === 0) return established;
  return { status: 'False', reason: 'InvalidCABundle', message: 'The conversion webhook CABundle is invalid' };
}
