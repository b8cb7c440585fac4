import { type FlagType, type FlagValues, flag, flagTypes } from '@coracle/component';
import type { ServerContext } from '../context.ts';
import { createRelay, relayFlags } from '../relay/index.ts';
import { flowControlKinds } from './access/flow-control.ts';
import { policyKinds } from './access/policies.ts';
import { rbacKinds } from './access/rbac.ts';
import { signingRequestKind } from './access/signing-request.ts';
import { webhookKinds } from './access/webhooks.ts';
import { componentStatusKind } from './core/component-status.ts';
import { configMapKind, secretKind } from './core/configuration.ts';
import { eventKind, newerEventKind } from './core/event.ts';
import { leaseKind } from './core/lease.ts';
import { limitRangeKind, resourceQuotaKind } from './core/limits.ts';
import { namespaceKind } from './core/namespace.ts';
import { nodeKind } from './core/node.ts';
import { priorityClassKind } from './core/priority-class.ts';
import { runtimeClassKind } from './core/runtime-class.ts';
import type { Kind } from './kind.ts';
import { bindingsKind } from './pod/binding.ts';
import { podKind } from './pod/index.ts';
import type { Range } from './service/allocation.ts';
import { endpointSliceKind, endpointsKind } from './service/endpoints.ts';
import { serviceKind } from './service/index.ts';
import { claimKind } from './storage/claim.ts';
import { storageClassKind } from './storage/storage-class.ts';
import { volumeKind } from './storage/volume.ts';
import { storedOnlyKinds } from './stored-only.ts';
import { autoscalerKind } from './workloads/autoscaler.ts';
import { autoscalerV1Kind } from './workloads/autoscaler-v1.ts';
import { cronJobKind } from './workloads/cron-job.ts';
import { daemonSetKind } from './workloads/daemon-set.ts';
import { deploymentKind } from './workloads/deployment.ts';
import { disruptionBudgetKind } from './workloads/disruption-budget.ts';
import { jobKind } from './workloads/job.ts';
import { replicaSetKind, replicationControllerKind } from './workloads/replica-set.ts';
import { statefulSetKind } from './workloads/stateful-set.ts';
import { controllerRevisionKind, podTemplateKind } from './workloads/templates.ts';

const portRange: FlagType<Range> = {
  placeholder: 'first-last',
  parse(text) {
    const [first = 0, last = 0, ...more] = text.split('-').map(flagTypes.port.parse);
    if (first > 0 && first <= last && more.length === 0) return { first, last };
    throw new Error(`${JSON.stringify(text)} is not a range of ports such as 30000-32767`);
  },
};

export const kindFlags = {
  serviceClusterIpRange: flag(flagTypes.cidr, '10.96.0.0/16', 'the range from which Services get their addresses'),
  serviceNodePortRange: flag(portRange, '30000-32767', 'the range from which Services get their node ports'),
  ...relayFlags,
};

export type KindFlags = FlagValues<typeof kindFlags>;

/** Every stable kind of Kubernetes, but for those that another part of the server owns, such as the access reviews. */
export function builtInKinds(context: ServerContext<KindFlags>): Kind[] {
  const { flags, store } = context;
  const relay = createRelay(context);
  return [
    podKind(context, relay.podStreams),
    bindingsKind(context),
    serviceKind(
      store,
      { addresses: flags.serviceClusterIpRange, nodePorts: flags.serviceNodePortRange },
      relay.serviceProxy,
    ),
    endpointsKind,
    endpointSliceKind,
    nodeKind(relay.nodeProxy),
    namespaceKind,
    configMapKind,
    secretKind,
    eventKind,
    leaseKind,
    limitRangeKind,
    resourceQuotaKind,
    priorityClassKind,
    runtimeClassKind,
    componentStatusKind(store),

    deploymentKind,
    replicaSetKind,
    replicationControllerKind,
    statefulSetKind,
    daemonSetKind,
    jobKind,
    cronJobKind,
    controllerRevisionKind,
    podTemplateKind,
    disruptionBudgetKind,
    autoscalerKind,
    autoscalerV1Kind,

    claimKind,
    volumeKind,
    storageClassKind,

    ...rbacKinds,
    signingRequestKind,
    ...webhookKinds,
    ...policyKinds,
    ...flowControlKinds,

    newerEventKind,
    ...storedOnlyKinds,
    ...relay.metricsKinds,
  ];
}
