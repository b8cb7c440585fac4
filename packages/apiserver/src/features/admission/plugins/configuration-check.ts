import {
  equalJson,
  fieldError,
  invalid,
  type ParamKind,
  type ParamRef,
  splitApiVersion,
  ValidatingAdmissionPolicies,
  type ValidatingAdmissionPolicy,
  type ValidatingAdmissionPolicyBinding,
  type ValidatingWebhookConfiguration,
} from '@coracle/api';
import { attributesOf } from '@coracle/api/access';
import { TooCostly } from '../../../core/jobs/job.ts';
import { runJob } from '../../../core/jobs/run.ts';
import type { ServerContext } from '../../../core/request/context.ts';
import type { Authorizer } from '../../../core/request/interfaces.ts';
import { type Plugin, type Write, writesTo } from '../chain/plugin.ts';
import { type Configuration, compileErrors } from '../policies/compile-errors.ts';

const GROUP = 'admissionregistration.k8s.io';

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
    throw invalid({ group: GROUP, kind: admission.object.kind }, admission.name, [fieldError.forbidden(field, why)]);
  }

  const webhooks: Plugin<Write<ValidatingWebhookConfiguration>> = {
    name: 'ConfigurationCheck',
    targets: writesTo(`mutatingwebhookconfigurations.${GROUP}`, `validatingwebhookconfigurations.${GROUP}`),
    validate(admission) {
      const { webhooks = [] } = admission.object;
      if (!webhooks.some(({ matchConditions }) => matchConditions?.length)) return;
      return requireCompiling(admission, 'webhooks', { webhooks }, { webhooks: admission.oldObject?.webhooks ?? [] });
    },
  };

  const policies: Plugin<Write<ValidatingAdmissionPolicy>> = {
    name: 'ConfigurationCheck',
    targets: writesTo(`validatingadmissionpolicies.${GROUP}`),
    validate(admission) {
      const [{ spec }, before] = [admission.object, admission.oldObject?.spec];
      if (equalJson(spec, before)) return;
      if (spec.paramKind && !equalJson(spec.paramKind, before?.paramKind))
        requireReadable(admission, 'spec.paramKind', spec.paramKind);
      return requireCompiling(admission, 'spec', { policy: spec }, { policy: before ?? {} });
    },
  };

  const bindings: Plugin<Write<ValidatingAdmissionPolicyBinding>> = {
    name: 'ConfigurationCheck',
    targets: writesTo(`validatingadmissionpolicybindings.${GROUP}`),
    validate(admission) {
      const { spec } = admission.object;
      if (!spec.paramRef || equalJson(spec, admission.oldObject?.spec)) return;
      const policy = store.get(ValidatingAdmissionPolicies, undefined, spec.policyName ?? '')?.object;
      requireReadable(admission, 'spec.paramRef', policy?.spec.paramKind, spec.paramRef);
    },
  };

  return [webhooks, policies, bindings];
}

async function requireCompiling(
  { object, name, request }: Write<unknown>,
  field: string,
  configuration: Configuration,
  before: Configuration,
) {
  const errors = await runJob(compileErrors, configuration, before, { request }).catch((error) => {
    if (!(error instanceof TooCostly)) throw error;
    return [fieldError.forbidden(field, `compiling the expressions ${error.message}`)];
  });
  if (errors.length > 0) throw invalid({ group: GROUP, kind: object.kind }, name, errors);
}
