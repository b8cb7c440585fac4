// What Coracle's own components may do. None may grant a right or impersonate.
import { BATCH_PATH, INGRESS_PROXY } from '@coracle/api';
import { allow, READ } from './allow.ts';

const recordEvents = ['', 'events.k8s.io'].map((group) => allow('create patch update', group, 'events'));

/** It adds no right to write: each write in a batch is authorized by itself. */
const sendBatches = { verbs: ['post'], nonResourceURLs: [BATCH_PATH] };

export const reviewCallers = [
  allow('create', 'authentication.k8s.io', 'tokenreviews'),
  allow('create', 'authorization.k8s.io', 'subjectaccessreviews'),
];

export const requestCertificates = allow(`create ${READ}`, 'certificates.k8s.io', 'certificatesigningrequests');

/** Creating cannot be limited by name, so these two rules differ. */
export function holdLease(name: string) {
  return [
    allow('create', 'coordination.k8s.io', 'leases'),
    allow(`${READ} patch update`, 'coordination.k8s.io', 'leases', name),
  ];
}

export const controllerManagerRules = [
  // The garbage collector and namespace deletion work on every kind, also on those defined later.
  allow(`${READ} patch delete deletecollection`, '*', '*'),
  allow('update', '*', '*/status */scale */finalizers'),
  ...recordEvents,
  allow('create update', '', 'configmaps endpoints persistentvolumeclaims persistentvolumes pods serviceaccounts'),
  // To fill in Secrets of the type `kubernetes.io/service-account-token`.
  allow('create', '', 'serviceaccounts/token'),
  allow('update', '', 'namespaces/finalize nodes'),
  allow('create update', 'apps', 'controllerrevisions replicasets'),
  allow('update', 'apps', 'deployments'),
  allow('create update', 'batch', 'jobs'),
  allow('create update', 'discovery.k8s.io', 'endpointslices'),
  allow('create', 'networking.k8s.io', 'ingressclasses ipaddresses'),
  // Server-side apply names what it creates, so these can be limited to the Ingress proxy's.
  allow('create', '', 'secrets services', INGRESS_PROXY.name),
  allow('create', 'apps', 'daemonsets', INGRESS_PROXY.name),
  allow('create update', 'storage.k8s.io', 'storageclasses'),
  // Filling in an aggregated role needs no `escalate`: see escalation.ts.
  allow('update', 'rbac.authorization.k8s.io', 'clusterroles'),
  allow('update', 'certificates.k8s.io', 'certificatesigningrequests/approval'),
  allow('create', 'authorization.k8s.io', 'subjectaccessreviews'),
  allow(
    'approve sign',
    'certificates.k8s.io',
    'signers',
    'kubernetes.io/kube-apiserver-client-kubelet kubernetes.io/kubelet-serving',
  ),
  allow('sign', 'certificates.k8s.io', 'signers', 'kubernetes.io/kube-apiserver-client'),
  sendBatches,
];

/** Enough for the upstream scheduler too, which will not start until it can list all of these. */
export const schedulerRules = [
  ...recordEvents,
  ...reviewCallers,
  allow(READ, '', 'namespaces nodes pods replicationcontrollers services'),
  allow('delete', '', 'pods'),
  allow('create', '', 'bindings pods/binding'),
  allow('patch update', '', 'pods/status'),
  allow(READ, 'apps', 'replicasets statefulsets'),
  allow(READ, 'policy', 'poddisruptionbudgets'),
  allow(READ, 'resource.k8s.io', 'deviceclasses resourceclaims resourceslices'),
  allow(READ, 'storage.k8s.io', 'csidrivers csinodes csistoragecapacities volumeattachments'),
  allow('create', 'coracle.dev', 'placements'),
  sendBatches,
];

export const volumeSchedulerRules = [
  allow(`${READ} patch update`, '', 'persistentvolumeclaims persistentvolumes'),
  allow(READ, 'storage.k8s.io', 'storageclasses'),
];

/** What any node may ask for. NodeRestriction then confines the writes to the node's own objects. */
export const nodeRules = [
  ...recordEvents,
  ...reviewCallers,
  requestCertificates,
  allow(READ, '', 'nodes services'),
  allow(READ, 'discovery.k8s.io', 'endpointslices'),
  allow(READ, 'networking.k8s.io', 'networkpolicies'),
  allow(READ, 'node.k8s.io', 'runtimeclasses'),
  allow('create patch update', '', 'nodes'),
  allow('patch update', '', 'nodes/status pods/status'),
  allow('delete', '', 'pods'),
  allow('create', '', 'pods/eviction'),
  sendBatches,
];
