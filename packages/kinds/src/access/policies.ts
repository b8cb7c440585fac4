import {
  type ExpressionWarning,
  equalJson,
  type MatchResources,
  objectKey,
  type ParamKind,
  type ParamRef,
  ValidatingAdmissionPolicies,
  type ValidatingAdmissionPolicy,
  type ValidatingAdmissionPolicyBinding,
  ValidatingAdmissionPolicyBindings,
} from '@coracle/api';
import { column, count, selectorText, table } from '../kind/columns.ts';
import type { Kind, WriteContext } from '../kind/kind.ts';
import { builtIn, specOf, statusOnly } from '../kind/served.ts';
import { checkConditions } from '../validation/conditions.ts';
import { type Field, validating } from '../validation/field.ts';
import { dns1035Label, dnsSubdomain, emptyOr, type Format, pathSegment, qualifiedName } from '../validation/formats.ts';
import { checkLabelSelector } from '../validation/selectors.ts';
import { checkMatchConditions, checkMatching, checkRule, defaultMatching } from './matching.ts';

/** Finds the expressions that name fields which the matched kinds do not have. */
export type TypeChecker = (
  spec: ValidatingAdmissionPolicy['spec'],
  write: WriteContext,
) => Promise<ExpressionWarning[]>;

export function policyKind(expressionWarnings: TypeChecker): Kind {
  /** Kubernetes leaves this to a controller. Here the status is settled in the write itself. */
  async function checkTypes(
    policy: ValidatingAdmissionPolicy,
    observedGeneration: number,
    write: WriteContext,
  ): Promise<void> {
    const typeChecking = { expressionWarnings: await expressionWarnings(policy.spec, write) };
    policy.status = { ...policy.status, observedGeneration, typeChecking };
  }

  return builtIn(ValidatingAdmissionPolicies, {
    defaults({ spec }) {
      spec.failurePolicy ??= 'Fail';
      defaultResources(spec.matchConstraints);
    },
    prepareCreate: (policy, write) => checkTypes(policy, 1, write),
    async prepareUpdate(policy, old, write) {
      if (!equalJson(policy.spec, old.spec)) await checkTypes(policy, (old.metadata.generation ?? 0) + 1, write);
    },
    validate: validating(checkPolicy),
    generationOf: specOf,
    updateNeedsVersion: true,
    columns: table<ValidatingAdmissionPolicy>(
      count('Validations', ({ spec }) => spec.validations?.length),
      column('ParamKind', ({ spec: { paramKind } }) =>
        paramKind ? `${paramKind.apiVersion}/${paramKind.kind}` : '<unset>',
      ),
    ),
    subresources: {
      status: {
        ...statusOnly,
        validate: validating<ValidatingAdmissionPolicy, ValidatingAdmissionPolicy>((policy) =>
          checkConditions(policy.at('status').at('conditions')),
        ),
      },
    },
  });
}

export const policyBindingKind = builtIn(ValidatingAdmissionPolicyBindings, {
  defaults: ({ spec }) => defaultResources(spec.matchResources),
  validate: validating(checkBinding),
  generationOf: specOf,
  updateNeedsVersion: true,
  columns: table<ValidatingAdmissionPolicyBinding>(
    column('PolicyName', ({ spec }) => spec.policyName),
    column('ParamRef', ({ spec: { paramRef } }) => {
      if (!paramRef) return '<unset>';
      return paramRef.name
        ? objectKey({ namespace: paramRef.namespace || '*', name: paramRef.name })
        : selectorText(paramRef.selector);
    }),
  ),
});

function defaultResources(match: MatchResources | undefined): void {
  if (match) defaultMatching(match, [...(match.resourceRules ?? []), ...(match.excludeResourceRules ?? [])]);
}

function checkResources(match: Field<MatchResources>): void {
  checkMatching(match);
  for (const rule of [...match.at('resourceRules').items(), ...match.at('excludeResourceRules').items()]) {
    checkRule(rule);
    const names = new Set<string>();
    for (const name of rule.at('resourceNames').items()) name.is(pathSegment).uniqueIn(names);
  }
}

const oneLine: Format = (text) => {
  if (!text.trim()) return ['must be non-empty if specified'];
  return /[\r\n]/.test(text.trim()) ? ['must not contain line breaks'] : [];
};

function checkPolicy(policy: Field<ValidatingAdmissionPolicy>): void {
  const spec = policy.at('spec');
  spec.at('failurePolicy').oneOf(['Fail', 'Ignore']);
  spec.at('paramKind').ifSet(checkParamKind);
  spec
    .at('matchConstraints')
    .required()
    .ifSet((match) => {
      checkResources(match);
      match.at('resourceRules').required();
    });
  checkMatchConditions(spec.at('matchConditions'));
  for (const variable of spec.at('variables').items()) {
    variable
      .at('name')
      .required('name is not specified')
      .is((name) => (/^[_a-zA-Z]\w*$/.test(name) ? [] : ['must be a valid CEL identifier']));
    variable.at('expression').required('expression is not specified');
  }
  if (spec.keysSet(['validations', 'auditAnnotations']).length === 0) {
    for (const key of ['validations', 'auditAnnotations'] as const)
      spec.at(key).missing('validations or auditAnnotations must contain at least one item');
  }
  for (const validation of spec.at('validations').items()) {
    validation.at('expression').required('expression is not specified');
    validation.at('message').is(oneLine);
    validation.at('reason').oneOf(['Forbidden', 'Invalid', 'RequestEntityTooLarge']);
  }
  const keys = new Set<string>();
  for (const annotation of spec.at('auditAnnotations').atMostItems(20).items()) {
    annotation
      .at('key')
      .mustBe((key) => qualifiedName(`${policy.value?.metadata.name}/${key}`))
      .uniqueIn(keys);
    annotation.at('valueExpression').required('valueExpression is not specified');
  }
}

function checkParamKind(paramKind: Field<ParamKind>): void {
  const apiVersion = paramKind.at('apiVersion').required();
  const [version, group = '', ...more] = apiVersion.value?.split('/', 3).reverse() ?? [];
  if (more.length > 0) apiVersion.invalid(`unexpected GroupVersion string: ${apiVersion.value}`);
  else {
    apiVersion.holding(group).is(emptyOr(dnsSubdomain));
    if (version === '') apiVersion.invalid('version must be specified');
    else apiVersion.holding(version).is(dns1035Label);
  }
  const kind = paramKind.at('kind').required();
  kind.is((name) =>
    dns1035Label(name.toLowerCase()).map((fault) => `may have mixed case, but should otherwise match: ${fault}`),
  );
}

function checkBinding(binding: Field<ValidatingAdmissionPolicyBinding>): void {
  const spec = binding.at('spec');
  spec.at('policyName').required().is(dnsSubdomain);
  spec.at('paramRef').ifSet(checkParameters);
  checkResources(spec.at('matchResources'));
  const actions = spec.at('validationActions').required('at least one validation action is required');
  const chosen = new Set<string>();
  for (const action of actions.items()) action.mustBeOneOf(['Audit', 'Deny', 'Warn']).uniqueIn(chosen);
  if (chosen.has('Deny') && chosen.has('Warn')) {
    actions.invalid(
      'must not contain both Deny and Warn (repeating the same validation failure information in the API response and headers serves no purpose)',
    );
  }
}

function checkParameters(reference: Field<ParamRef>): void {
  const ways = reference.keysSet(['name', 'selector']);
  if (ways.length === 0) reference.missing('one of name or selector must be specified');
  if (ways.length > 1) for (const key of ways) reference.at(key).forbidden('name and selector are mutually exclusive');
  reference.at('name').is(pathSegment);
  checkLabelSelector(reference.at('selector'));
  reference.at('parameterNotFoundAction').required().oneOf(['Deny', 'Allow']);
}
