import { flowControlKinds } from './access/flow-control.ts';
import { policyBindingKind, policyKind, type TypeChecker } from './access/policies.ts';
import { rbacKinds } from './access/rbac.ts';
import { signingRequestKind } from './access/signing-request.ts';
import { webhookKinds } from './access/webhooks.ts';
import { configMapKind, secretKind } from './core/configuration.ts';
import { eventKind, newerEventKind } from './core/event.ts';
import { leaseKind } from './core/lease.ts';
import { limitRangeKind, resourceQuotaKind } from './core/limits.ts';
import { namespaceKind } from './core/namespace.ts';
import { nodeKind } from './core/node.ts';
import { priorityClassKind } from './core/priority-class.ts';
import { runtimeClassKind } from './core/runtime-class.ts';
import type { Kind } from './kind/kind.ts';
import { podKind } from './pod/index.ts';
import type { Claims, ServiceRanges } from './service/allocation.ts';
import { endpointSliceKind, endpointsKind } from './service/endpoints.ts';
import { serviceKind } from './service/index.ts';
import { ingressClassKind, ingressKind } from './service/ingress.ts';
import { ipAddressKind } from './service/ip-address.ts';
import { networkPolicyKind } from './service/network-policy.ts';
import { serviceCidrKind } from './service/service-cidr.ts';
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

/** What the few kinds that cannot check an object by itself are given. */
export interface KindSettings {
  readonly serviceRanges: ServiceRanges;
  readonly claims: Claims;
  readonly typeChecker: TypeChecker;
}

/** Every stable kind of Kubernetes that is stored, but for CustomResourceDefinitions and APIServices. */
export function builtInKinds({ serviceRanges, claims, typeChecker }: KindSettings): Kind[] {
  return [
    podKind,
    serviceKind(claims, serviceRanges),
    serviceCidrKind,
    ipAddressKind,
    endpointsKind,
    endpointSliceKind,
    nodeKind,
    namespaceKind,
    configMapKind,
    secretKind,
    eventKind,
    leaseKind,
    limitRangeKind,
    resourceQuotaKind,
    priorityClassKind,
    runtimeClassKind,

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
    policyKind(typeChecker),
    policyBindingKind,
    ...flowControlKinds,

    newerEventKind,
    networkPolicyKind,
    ingressKind,
    ingressClassKind,
    ...storedOnlyKinds,
  ];
}
