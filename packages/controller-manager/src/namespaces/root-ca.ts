import { ConfigMaps, equalJson, isDeleting, Namespaces } from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { reconcileEach } from '../framework/reconciling.ts';

const NAME = 'kube-root-ca.crt';

const ANNOTATIONS = {
  'kubernetes.io/description': 'The authority that verifies the API server at kubernetes.default.svc.',
};

export const rootAuthority = ({ settings, client }: Context): string | undefined =>
  (settings.rootCaFile ?? client.connection.ca)?.toString();

/** Publishes in every namespace the certificate that pods verify the API server with. */
export function rootCaPublisher(context: Context): Reconciler | undefined {
  const { informers } = context;
  const authority = rootAuthority(context);
  if (!authority) return undefined;
  const data = { 'ca.crt': authority };
  const published = informers.of(ConfigMaps, { fieldSelector: `metadata.name=${NAME}` });

  return reconcileEach(
    informers.of(Namespaces),
    [onChange(published, ({ object }) => [object.metadata.namespace])],
    async (namespace, turn) => {
      if (isDeleting(namespace)) return;
      const metadata = { namespace: namespace.metadata.name, name: NAME };
      const existing = published.get(metadata);
      if (!existing)
        await turn.client.create(ConfigMaps, { metadata: { ...metadata, annotations: ANNOTATIONS }, data });
      else if (!equalJson(existing.data, data)) await turn.client.update(ConfigMaps, { ...existing, data });
    },
  );
}
