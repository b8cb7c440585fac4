import { type FlagValues, flag, flagTypes } from '@coracle/component';
import type { Authorization } from '../../core/authorization/index.ts';
import type { ServerContext } from '../../core/request/context.ts';
import type { Admission, Extension } from '../../core/request/interfaces.ts';
import { Chain } from './chain/chain.ts';
import type { Plugin } from './chain/plugin.ts';
import { choiceFlags, choosePlugins } from './choice.ts';
import { certificateSigners } from './plugins/certificate-signers.ts';
import { configurationCheck } from './plugins/configuration-check.ts';
import { defaultIngressClass, defaultStorageClass } from './plugins/default-classes.ts';
import { defaultTolerationSeconds, tolerationFlags } from './plugins/default-tolerations.ts';
import { noEscalation } from './plugins/escalation.ts';
import { limitRanger } from './plugins/limit-ranger.ts';
import { namespaceLifecycle } from './plugins/namespace-lifecycle.ts';
import { taintNodesByCondition } from './plugins/node-conditions.ts';
import { nodeRestriction } from './plugins/node-restriction.ts';
import { ownerReferencePermissions } from './plugins/owner-references.ts';
import { oneDefaultPriority, priority } from './plugins/priority.ts';
import { noPrivilegedContainers } from './plugins/privileged.ts';
import { resourceQuota } from './plugins/resource-quota.ts';
import { runtimeClass } from './plugins/runtime-class.ts';
import { secretReferences } from './plugins/secret-references.ts';
import { serviceAccount } from './plugins/service-account.ts';
import { claimResize, storageProtection } from './plugins/storage.ts';
import { podSecurity } from './pod-security/index.ts';
import { validatingPolicies } from './policies/index.ts';
import { Webhooks } from './webhooks/index.ts';

export const admissionFlags = {
  ...choiceFlags,
  allowPrivileged: flag(flagTypes.boolean, 'true', 'whether a container may be privileged'),
  ...tolerationFlags,
};

/** In each phase the built-in plugins run first, in this order, and then the webhooks. */
export function createAdmission(
  context: ServerContext<FlagValues<typeof admissionFlags>>,
  authorization: Authorization,
): Admission & Extension {
  const { store, flags } = context;
  const isOn = choosePlugins(flags);
  const plugins: Plugin[] = [
    ...(flags.allowPrivileged ? [] : [noPrivilegedContainers]),
    namespaceLifecycle(store),
    ...nodeRestriction(store),
    ...noEscalation(store, authorization),
    ...limitRanger(store),
    serviceAccount(store),
    secretReferences(store),
    taintNodesByCondition,
    ...podSecurity(store),
    priority(store),
    oneDefaultPriority(store),
    defaultTolerationSeconds(flags),
    defaultStorageClass(store),
    storageProtection,
    claimResize(store),
    ownerReferencePermissions(context.registry, authorization),
    runtimeClass(store),
    ...certificateSigners(authorization),
    defaultIngressClass(store),
    ...configurationCheck(context, authorization),
    validatingPolicies(context, authorization),
    resourceQuota(store),
  ];
  const builtIn = new Chain(plugins.filter(({ name }) => isOn(name)));
  const webhooks = new Webhooks(context, authorization);

  return {
    async mutate(admission) {
      await builtIn.run('mutate', admission);
      if (isOn('MutatingAdmissionWebhook')) await webhooks.mutate(admission, () => builtIn.run('mutate', admission));
    },
    async validate(admission) {
      await builtIn.run('validate', admission);
      if (isOn('ValidatingAdmissionWebhook')) await webhooks.validate(admission);
    },
  };
}
