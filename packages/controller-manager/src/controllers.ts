import { type FlagType, flagTypes } from '@coracle/component';
import { certificateApprover } from './certificates/approver.ts';
import { certificateCleaner, certificateSigner } from './certificates/signer.ts';
import { endpointsController } from './endpoints/endpoints.ts';
import { ipAddressController } from './endpoints/ip-addresses.ts';
import { loadBalancerController } from './endpoints/load-balancer.ts';
import { mirroringController } from './endpoints/mirroring.ts';
import { serviceCidrController } from './endpoints/service-cidrs.ts';
import { endpointSliceController } from './endpoints/slices.ts';
import type { Context, Reconciler } from './framework/context.ts';
import { garbageCollector } from './garbage/collector.ts';
import { eventExpiry } from './garbage/events.ts';
import { finishedPodCollector, strandedPodCollector } from './garbage/pods.ts';
import { ingressClassController } from './ingress/class.ts';
import { ingressController } from './ingress/controller.ts';
import { namespaceController } from './namespaces/deletion.ts';
import { quotaController } from './namespaces/quota.ts';
import { rootCaPublisher } from './namespaces/root-ca.ts';
import { serviceAccountController } from './namespaces/service-account.ts';
import { tokenSecretController } from './namespaces/token-secrets.ts';
import { peerGroupController } from './network-policies/controller.ts';
import { taintEvictionController } from './nodes/eviction.ts';
import { nodeLifecycleController } from './nodes/lifecycle.ts';
import { podRangeController } from './nodes/pod-ranges.ts';
import { roleAggregationController } from './role-aggregation.ts';
import { claimController } from './volumes/claims.ts';
import { ephemeralVolumeController } from './volumes/ephemeral.ts';
import { localClassInstaller, standardClassInstaller } from './volumes/local.ts';
import { claimProtection, volumeProtection } from './volumes/protection.ts';
import { volumeController } from './volumes/volumes.ts';
import { autoscalerController } from './workloads/autoscaler/controller.ts';
import { cronJobController } from './workloads/cronjob/controller.ts';
import { daemonSetController } from './workloads/daemonset/controller.ts';
import { deploymentController } from './workloads/deployment/controller.ts';
import { disruptionController } from './workloads/disruption/controller.ts';
import { jobController, untrackedPodReleaser } from './workloads/job/controller.ts';
import { jobExpiry } from './workloads/job/expiry.ts';
import { replicaSetController, replicationController } from './workloads/replicas/controller.ts';
import { statefulSetController } from './workloads/statefulset/controller.ts';

export interface ControllerDescriptor {
  readonly name: string;
  /** The component that its Events name. */
  readonly source: string;
  /** Each gives nothing if the flags leave it no work. */
  readonly parts: readonly ((context: Context) => Reconciler | undefined)[];
}

const EVENT_SOURCES: Record<string, string> = {
  disruption: 'controllermanager',
  garbagecollector: 'garbage-collector-controller',
  horizontalpodautoscaling: 'horizontal-pod-autoscaler',
  nodelifecycle: 'node-controller',
  'persistentvolume-binder': 'persistentvolume-controller',
  replicationcontroller: 'replication-controller',
  'service-lb': 'service-controller',
};

/** By Kubernetes' names where it has one. Those that a new cluster waits for come first, and so list first. */
const controllers: ControllerDescriptor[] = Object.entries({
  serviceaccount: [serviceAccountController],
  'root-ca-cert-publisher': [rootCaPublisher],
  nodeipam: [podRangeController],
  nodelifecycle: [nodeLifecycleController],
  'taint-eviction': [taintEvictionController],
  deployment: [deploymentController],
  replicaset: [replicaSetController],
  replicationcontroller: [replicationController],
  statefulset: [statefulSetController],
  daemonset: [daemonSetController],
  job: [jobController, untrackedPodReleaser],
  'ttl-after-finished': [jobExpiry],
  cronjob: [cronJobController],
  horizontalpodautoscaling: [autoscalerController],
  disruption: [disruptionController],
  endpointslice: [endpointSliceController],
  endpoint: [endpointsController],
  endpointslicemirroring: [mirroringController],
  'service-lb': [loadBalancerController],
  'service-cidr': [serviceCidrController],
  networkpolicy: [peerGroupController],
  ingress: [ingressClassController, ingressController],
  ipaddress: [ipAddressController],
  'persistentvolume-binder': [claimController, volumeController],
  'local-storage-class': [localClassInstaller, standardClassInstaller],
  'ephemeral-volume': [ephemeralVolumeController],
  'serviceaccount-token': [tokenSecretController],
  'pvc-protection': [claimProtection],
  'pv-protection': [volumeProtection],
  'clusterrole-aggregation': [roleAggregationController],
  resourcequota: [quotaController],
  namespace: [namespaceController],
  garbagecollector: [garbageCollector],
  podgc: [strandedPodCollector, finishedPodCollector],
  csrapproving: [certificateApprover],
  csrsigning: [certificateSigner],
  csrcleaner: [certificateCleaner],
  'event-ttl': [eventExpiry],
}).map(([name, parts]) => ({ name, parts, source: EVENT_SOURCES[name] ?? `${name}-controller` }));

const names = controllers.map(({ name }) => name);

export const controllerSelection: FlagType<ControllerDescriptor[]> = {
  placeholder: 'name,…',
  parse(text) {
    const chosen = flagTypes.listOf(flagTypes.text).parse(text);
    const unknown = chosen.find((each) => each !== '*' && !names.includes(each.replace(/^-/, '')));
    if (unknown) throw new Error(`${JSON.stringify(unknown)} is not one of ${names.join(', ')}`);
    return controllers.filter(
      ({ name }) => !chosen.includes(`-${name}`) && (chosen.includes(name) || chosen.includes('*')),
    );
  },
};
