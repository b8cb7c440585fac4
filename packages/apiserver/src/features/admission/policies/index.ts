import {
  ApiError,
  getOwn,
  Namespaces,
  ValidatingAdmissionPolicies,
  type ValidatingAdmissionPolicy,
  type ValidatingAdmissionPolicyBinding,
  ValidatingAdmissionPolicyBindings,
} from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { TooCostly } from '../../../core/jobs/job.ts';
import { runJob } from '../../../core/jobs/run.ts';
import type { ServerContext } from '../../../core/request/context.ts';
import type { AdmissionRequest, Authorizer } from '../../../core/request/interfaces.ts';
import { type Plugin, REFUSED_BY, refuse } from '../chain/plugin.ts';
import { describeRequest } from '../matching/review.ts';
import { configuresAdmission, matchRequest } from '../matching/rules.ts';
import { MAX_VIOLATIONS, policyEvaluation, type Violation } from './evaluation.ts';
import { findParams, Misconfiguration } from './params.ts';

const FAILURE_ANNOTATION = 'validation.policy.admission.k8s.io/validation_failure';
const CODES: Record<string, number> = { Unauthorized: 401, Forbidden: 403, RequestEntityTooLarge: 413, Invalid: 422 };

interface Bound {
  readonly policy: ValidatingAdmissionPolicy;
  readonly binding: ValidatingAdmissionPolicyBinding;
}

/** Each ValidatingAdmissionPolicy judges the requests that both it and one of its bindings match. */
export function validatingPolicies(context: ServerContext, authorizer: Authorizer): Plugin {
  const { store } = context;

  async function findViolations(
    { policy, binding }: Bound,
    admission: AdmissionRequest,
    version: Kind,
  ): Promise<Violation[]> {
    const allParams = await findParams(context, policy.spec.paramKind, binding.spec.paramRef, admission.namespace);
    const review = await describeRequest(admission, version);
    const namespace = admission.kind.resource.namespaced
      ? store.get(Namespaces, undefined, admission.namespace)?.object
      : undefined;
    const { request } = admission;
    const found: Violation[] = [];
    for (const params of allParams) {
      try {
        const input = { review, params, namespace };
        const { violations, annotations } = await runJob(policyEvaluation, policy.spec, input, { request, authorizer });
        for (const [key, value] of annotations) request.annotations[`${policy.metadata.name}/${key}`] ??= value;
        found.push(...violations.slice(0, MAX_VIOLATIONS - found.length));
      } catch (error) {
        if (!(error instanceof TooCostly)) throw error;
        if (policy.spec.failurePolicy !== 'Ignore') return [...found, { message: `its expressions ${error.message}` }];
      }
    }
    return found;
  }

  /** Returns the refusal, if the binding calls for one. */
  async function apply(bound: Bound, admission: AdmissionRequest): Promise<ApiError | undefined> {
    const { policy, binding } = bound;
    const version = matchRequest(context, policy.spec.matchConstraints ?? {}, admission);
    if (!version || !matchRequest(context, binding.spec.matchResources ?? {}, admission)) return undefined;
    try {
      return act(bound, admission, await findViolations(bound, admission, version));
    } catch (error) {
      if (!(error instanceof Misconfiguration)) throw error;
      if (policy.spec.failurePolicy === 'Ignore') return undefined;
      return denial(bound, admission, { message: `failed to configure binding: ${error.message}` });
    }
  }

  async function applyAll(admission: AdmissionRequest): Promise<void> {
    let first: ApiError | undefined;
    // The rest still run after a refusal, for their warnings and audit records.
    for (const { object: binding } of store.list(ValidatingAdmissionPolicyBindings)) {
      const policy = store.get(ValidatingAdmissionPolicies, undefined, binding.spec.policyName ?? '')?.object;
      const refusal = policy && (await apply({ policy, binding }, admission));
      if (refusal) admission.request.annotations[REFUSED_BY] ??= `policy ${policy.metadata.name}`;
      first ??= refusal;
    }
    if (first) throw first;
  }

  return {
    name: 'ValidatingAdmissionPolicy',
    validate(admission) {
      const isExempt = admission.kind.virtual || configuresAdmission(admission);
      return isExempt || store.count(ValidatingAdmissionPolicyBindings) === 0 ? undefined : applyAll(admission);
    },
  };
}

const describe = ({ policy, binding }: Bound) =>
  `ValidatingAdmissionPolicy '${policy.metadata.name}' with binding '${binding.metadata.name}'`;

function act(bound: Bound, admission: AdmissionRequest, violations: Violation[]): ApiError | undefined {
  const { request } = admission;
  const { validationActions = [] } = bound.binding.spec;
  const [first] = violations;
  if (!first) return undefined;
  if (validationActions.includes('Warn')) {
    for (const { message } of violations) request.warn(`Validation failed for ${describe(bound)}: ${message}`);
  }
  if (validationActions.includes('Audit')) {
    const [policy, binding] = [bound.policy.metadata.name, bound.binding.metadata.name];
    const records = violations.map(({ message, expressionIndex }) => ({
      message,
      policy,
      binding,
      expressionIndex,
      validationActions,
    }));
    const earlier: unknown[] = JSON.parse(request.annotations[FAILURE_ANNOTATION] ?? '[]');
    request.annotations[FAILURE_ANNOTATION] = JSON.stringify([...earlier, ...records].slice(0, MAX_VIOLATIONS));
  }
  return validationActions.includes('Deny') ? denial(bound, admission, first) : undefined;
}

function denial(bound: Bound, admission: AdmissionRequest, { message, reason = 'Invalid' }: Violation): ApiError {
  const why = `${describe(bound)} denied request: ${message}`;
  const refusal = refuse(admission, why);
  return new ApiError(getOwn(CODES, reason) ?? 422, reason, refusal.message, {
    ...refusal.details,
    causes: [{ message: why }],
  });
}
