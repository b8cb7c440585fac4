import type { Authorization } from '../authorization/index.ts';
import type { ServerContext } from '../context.ts';
import type { Admission, Extension } from '../pipeline/stages.ts';
import { Chain } from './chain.ts';
import { certificateSigners } from './plugins/certificate-signers.ts';
import { defaultIngressClass, defaultStorageClass } from './plugins/default-classes.ts';
import { noEscalation } from './plugins/escalation.ts';
import { limitRanger } from './plugins/limit-ranger.ts';
import { namespaceLifecycle } from './plugins/namespace-lifecycle.ts';
import { defaultTolerationSeconds, taintNodesByCondition } from './plugins/node-conditions.ts';
import { nodeRestriction } from './plugins/node-restriction.ts';
import { oneDefaultPriority, priority } from './plugins/priority.ts';
import { resourceQuota } from './plugins/resource-quota.ts';
import { runtimeClass } from './plugins/runtime-class.ts';
import { serviceAccount } from './plugins/service-account.ts';
import { claimResize, storageProtection } from './plugins/storage.ts';

export function createAdmission(context: ServerContext, authorization: Authorization): Admission & Extension {
  const { store } = context;
  const builtIn = new Chain([
    namespaceLifecycle(store),
    ...nodeRestriction(store),
    ...noEscalation(store, authorization),
    ...limitRanger(store),
    serviceAccount(store),
    taintNodesByCondition,
    priority(store),
    oneDefaultPriority(store),
    defaultTolerationSeconds,
    defaultStorageClass(store),
    storageProtection,
    claimResize(store),
    runtimeClass(store),
    certificateSigners(authorization),
    defaultIngressClass(store),
    resourceQuota(store),
  ]);
  return {
    mutate: (admission) => builtIn.run('mutate', admission),
    validate: (admission) => builtIn.run('validate', admission),
  };
}
