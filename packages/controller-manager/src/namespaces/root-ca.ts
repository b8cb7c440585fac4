import { ConfigMaps, equalJson, isDeleting, Namespaces } from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../context.ts';
import { reconcileEach } from '../reconciling.ts';

const NAME = 'kube-root-ca.crt';

/** Publishes in every namespace the certificate that pods verify the API server with. */
export function rootCaPublisher({ informers, settings, client }: Context): Reconciler | undefined {
  const authority = settings.rootCaFile ?? client.connection.ca;
  if (!authority) return undefined;
  const data = { 'ca.crt': authority.toString() };
  const published = informers.of(ConfigMaps, { fieldSelector: `metadata.name=${NAME}` });

  return reconcileEach(
    informers.of(Namespaces),
    [onChange(published, ({ object }) => [object.metadata.namespace])],
    async (namespace, turn) => {
      if (isDeleting(namespace)) return;
      const metadata = { namespace: namespace.metadata.name, name: NAME };
      const existing = published.get(metadata);
      if (!existing) await turn.client.create(ConfigMaps, { metadata, data });
      else if (!equalJson(existing.data, data)) await turn.client.update(ConfigMaps, { ...existing, data });
    },
  );
}
