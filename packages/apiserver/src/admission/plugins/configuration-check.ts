import {
  equalJson,
  fieldError,
  invalid,
  type MatchCondition,
  type ParamKind,
  type ParamRef,
  splitApiVersion,
  ValidatingAdmissionPolicies,
  type ValidatingAdmissionPolicy,
  type ValidatingAdmissionPolicyBinding,
  type ValidatingWebhookConfiguration,
} from '@coracle/api';
import { attributesOf } from '../../authorization/attributes.ts';
import { CelError, loadCel } from '../../cel/index.ts';
import type { ServerContext } from '../../context.ts';
import type { Authorizer } from '../../pipeline/stages.ts';
import { type Expression, requestVariables } from '../expressions.ts';
import { type Plugin, type Write, writesTo } from '../plugin.ts';
import { policyVariables } from '../policies/expressions.ts';

type Located = Omit<Expression, 'holder'> & { readonly field: string };

const group = 'admissionregistration.k8s.io';

/** A policy or webhook is refused when it is written, and not when it first runs, if it could never work. */
export function configurationCheck({ store, registry }: ServerContext, authorizer: Authorizer): Plugin[] {
  /** A policy's messages can quote its parameters, so its author must be allowed to read them. */
  function requireReadable(
    admission: Write<unknown>,
    field: string,
    paramKind: ParamKind | undefined,
    reference?: ParamRef,
  ) {
    const version = splitApiVersion(paramKind?.apiVersion ?? '*/*');
    const resource = registry.findByKind(version.group, version.version, paramKind?.kind ?? '')?.resource.plural ?? '*';
    const question = attributesOf({
      verb: 'get',
      ...version,
      resource,
      namespace: reference?.namespace,
      name: reference?.name,
    });
    const { user } = admission.request;
    if (authorizer.decide(user, question).allowed) return;
    const why = `user ${user.username} must have "get" permission on the objects that this refers to (${resource})`;
    throw invalid({ group, kind: admission.object.kind }, admission.name, [fieldError.forbidden(field, why)]);
  }

  const webhooks: Plugin<Write<ValidatingWebhookConfiguration>> = {
    name: 'ConfigurationCheck',
    targets: writesTo(`mutatingwebhookconfigurations.${group}`, `validatingwebhookconfigurations.${group}`),
    validate(admission) {
      const all = admission.object.webhooks ?? [];
      return requireCompiling(
        admission,
        all.flatMap((each, index) => conditionsAt(`webhooks[${index}]`, each, requestVariables)),
      );
    },
  };

  const policies: Plugin<Write<ValidatingAdmissionPolicy>> = {
    name: 'ConfigurationCheck',
    targets: writesTo(`validatingadmissionpolicies.${group}`),
    validate(admission) {
      const { paramKind } = admission.object.spec;
      if (paramKind && !equalJson(paramKind, admission.oldObject?.spec.paramKind))
        requireReadable(admission, 'spec.paramKind', paramKind);
      return requireCompiling(admission, expressionsOf(admission.object));
    },
  };

  const bindings: Plugin<Write<ValidatingAdmissionPolicyBinding>> = {
    name: 'ConfigurationCheck',
    targets: writesTo(`validatingadmissionpolicybindings.${group}`),
    validate(admission) {
      const { spec } = admission.object;
      if (!spec.paramRef || equalJson(spec, admission.oldObject?.spec)) return;
      const policy = store.get(ValidatingAdmissionPolicies, undefined, spec.policyName ?? '')?.object;
      requireReadable(admission, 'spec.paramRef', policy?.spec.paramKind, spec.paramRef);
    },
  };

  return [webhooks, policies, bindings];
}

function conditionsAt(
  path: string,
  owner: { matchConditions?: MatchCondition[] },
  variables: Expression['variables'],
): Located[] {
  return (owner.matchConditions ?? []).map(({ expression: text }, index) => {
    return { field: `${path}.matchConditions[${index}].expression`, text, variables, yields: 'bool' };
  });
}

function expressionsOf({ spec }: ValidatingAdmissionPolicy): Located[] {
  const variables = policyVariables(spec);
  return [
    ...conditionsAt('spec', spec, variables),
    ...(spec.variables ?? []).map(({ expression: text }, index) => {
      return { field: `spec.variables[${index}].expression`, text, variables: policyVariables(spec, index) };
    }),
    ...(spec.validations ?? []).flatMap(({ expression, messageExpression = '' }, index): Located[] => [
      { field: `spec.validations[${index}].expression`, text: expression, variables, yields: 'bool' },
      { field: `spec.validations[${index}].messageExpression`, text: messageExpression, variables, yields: 'string' },
    ]),
    ...(spec.auditAnnotations ?? []).map(({ valueExpression: text }, index) => {
      return { field: `spec.auditAnnotations[${index}].valueExpression`, text, variables };
    }),
  ].filter(({ text }) => text);
}

async function requireCompiling({ object, name }: Write<unknown>, expressions: Located[]): Promise<void> {
  if (expressions.length === 0) return;
  const cel = await loadCel();
  const errors = expressions.flatMap(({ field, text, variables, yields }) => {
    try {
      cel.compile(text, variables, yields);
      return [];
    } catch (error) {
      if (!(error instanceof CelError)) throw error;
      return fieldError.invalid(field, text, error.message);
    }
  });
  if (errors.length > 0) throw invalid({ group, kind: object.kind }, name, errors);
}
