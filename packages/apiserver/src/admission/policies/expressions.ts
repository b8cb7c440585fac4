import type { ValidatingAdmissionPolicySpec } from '@coracle/api';
import type { CelType } from '../../cel/index.ts';
import { requestVariables } from '../expressions.ts';

/** What a policy's expressions may name. A variable sees only the `visible` ones declared before it. */
export function policyVariables(spec: ValidatingAdmissionPolicySpec, visible?: number): Record<string, CelType> {
  const declared = (spec.variables ?? []).slice(0, visible).map(({ name }) => [name, 'dyn'] as const);
  return {
    ...requestVariables,
    ...(spec.paramKind && { params: 'dyn' }),
    namespaceObject: 'dyn',
    variables: { fields: Object.fromEntries(declared) },
  };
}
