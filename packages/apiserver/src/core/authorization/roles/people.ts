// What `view`, `edit` and `admin` are aggregated from. Each of them includes the one before.
import { allow, READ, WRITE } from './allow.ts';

const withStatus = (resources: string) => resources.replace(/\S+/g, '$& $&/status');

export const viewRules = [
  allow(READ, '', withStatus('namespaces persistentvolumeclaims pods replicationcontrollers resourcequotas services')),
  allow(
    READ,
    '',
    'bindings configmaps endpoints events limitranges pods/log replicationcontrollers/scale serviceaccounts',
  ),
  allow(READ, 'apps', withStatus('daemonsets deployments replicasets statefulsets')),
  allow(READ, 'apps', 'controllerrevisions deployments/scale replicasets/scale statefulsets/scale'),
  allow(READ, 'autoscaling', withStatus('horizontalpodautoscalers')),
  allow(READ, 'batch', withStatus('cronjobs jobs')),
  allow(READ, 'discovery.k8s.io', 'endpointslices'),
  allow(READ, 'metrics.k8s.io', 'pods'),
  allow(READ, 'networking.k8s.io', 'ingresses ingresses/status networkpolicies'),
  allow(READ, 'policy', withStatus('poddisruptionbudgets')),
  allow(READ, 'resource.k8s.io', 'resourceclaims resourceclaims/status resourceclaimtemplates'),
];

export const editRules = [
  allow(`${READ} ${WRITE}`, '', 'pods/attach pods/exec pods/portforward pods/proxy secrets services/proxy'),
  allow(WRITE, '', 'configmaps events persistentvolumeclaims pods serviceaccounts services'),
  allow(WRITE, '', 'replicationcontrollers replicationcontrollers/scale'),
  allow('create', '', 'pods/eviction serviceaccounts/token'),
  allow('impersonate', '', 'serviceaccounts'),
  allow(WRITE, 'apps', 'daemonsets deployments replicasets statefulsets'),
  allow(WRITE, 'apps', 'deployments/rollback deployments/scale replicasets/scale statefulsets/scale'),
  allow(WRITE, 'autoscaling', 'horizontalpodautoscalers'),
  allow(WRITE, 'batch', 'cronjobs jobs'),
  allow(`${READ} ${WRITE}`, 'coordination.k8s.io', 'leases'),
  allow(WRITE, 'networking.k8s.io', 'ingresses networkpolicies'),
  allow(WRITE, 'policy', 'poddisruptionbudgets'),
  allow(WRITE, 'resource.k8s.io', 'resourceclaims resourceclaimtemplates'),
];

export const adminRules = [
  allow('create', 'authorization.k8s.io', 'localsubjectaccessreviews'),
  allow(`${READ} ${WRITE}`, 'rbac.authorization.k8s.io', 'rolebindings roles'),
];
