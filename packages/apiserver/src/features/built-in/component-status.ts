import { type ComponentStatus, ComponentStatuses, findCondition, Leases, messageOf, timestamp } from '@coracle/api';
import { column, nameColumn } from '@coracle/kinds';
import { defineVirtualKind, type ServedKind } from '../../core/request/served-kind.ts';
import type { Store } from '../../core/storage/format/store.ts';

const health = (component: ComponentStatus) => findCondition(component.conditions, 'Healthy');

/** The API server calls no other component, so one counts as healthy while it keeps its leader's Lease. */
export function componentStatusKind(store: Store): ServedKind {
  function leaseFault(name: string): string | undefined {
    const { renewTime = '', leaseDurationSeconds = 0 } = store.get(Leases, 'kube-system', name)?.object.spec ?? {};
    return Date.parse(renewTime) + leaseDurationSeconds * 1000 > Date.now()
      ? undefined
      : `nobody holds the Lease kube-system/${name}`;
  }
  async function list(): Promise<ComponentStatus[]> {
    const etcdFault = await store.catchUp().then(() => undefined, messageOf);
    return [
      report('controller-manager', leaseFault('kube-controller-manager')),
      report('etcd-0', etcdFault),
      report('scheduler', leaseFault('kube-scheduler')),
    ];
  }
  return defineVirtualKind<ComponentStatus>({
    resource: ComponentStatuses,
    shortNames: ['cs'],
    deprecation: 'v1 ComponentStatus is deprecated in v1.19+',
    virtual: {
      list,
      get: async ({ attributes }) => (await list()).find(({ metadata }) => metadata.name === attributes.name),
    },
    columns: [
      nameColumn,
      column('Status', (component) => (health(component)?.status === 'True' ? 'Healthy' : 'Unhealthy')),
      column('Message', (component) => health(component)?.message ?? ''),
      column('Error', (component) => health(component)?.error ?? ''),
    ],
  });
}

function report(name: string, error: string | undefined): ComponentStatus {
  return {
    kind: 'ComponentStatus',
    apiVersion: 'v1',
    metadata: { name, uid: '', resourceVersion: '', creationTimestamp: timestamp() },
    conditions: [{ type: 'Healthy', ...(error ? { status: 'False', error } : { status: 'True', message: 'ok' }) }],
  };
}
