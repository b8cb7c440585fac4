import type { ValidatingAdmissionPolicySpec } from '@coracle/api';
import type { CelType } from '@coracle/cel';
import { REQUEST_VARIABLES } from '../matching/expressions.ts';

/** What a policy's expressions may name. `declared` holds the policy's own variables that they see. */
export function policyVariables(
  spec: ValidatingAdmissionPolicySpec,
  declared: Record<string, CelType> = Object.fromEntries((spec.variables ?? []).map(({ name }) => [name, 'dyn'])),
): Record<string, CelType> {
  return {
    ...REQUEST_VARIABLES,
    ...(spec.paramKind && { params: 'dyn' }),
    namespaceObject: 'dyn',
    variables: { fields: declared },
  };
}
