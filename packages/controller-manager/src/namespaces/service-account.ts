import { isDeleting, Namespaces, ServiceAccounts } from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { reconcileEach } from '../framework/reconciling.ts';

/** Every namespace has a ServiceAccount named `default`, without which its pods are refused. */
export function serviceAccountController({ informers }: Context): Reconciler {
  const accounts = informers.of(ServiceAccounts, { metadataOnly: true });
  const onLoss = onChange(accounts, ({ type, object }) => (type === 'deleted' ? [object.metadata.namespace] : []));
  return reconcileEach(informers.of(Namespaces), [onLoss], async (namespace, { client }) => {
    const metadata = { namespace: namespace.metadata.name, name: 'default' };
    if (!isDeleting(namespace) && !accounts.get(metadata)) await client.create(ServiceAccounts, { metadata });
  });
}
