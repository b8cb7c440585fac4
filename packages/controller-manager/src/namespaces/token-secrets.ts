import {
  isDeleting,
  objectKey,
  type Secret,
  Secrets,
  type ServiceAccount,
  ServiceAccounts,
  type TokenRequest,
} from '@coracle/api';
import { type Client, onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { keysOf, reconcileEach } from '../framework/reconciling.ts';
import { rootAuthority } from './root-ca.ts';

const ACCOUNT_NAME = 'kubernetes.io/service-account.name';
const ACCOUNT_UID = 'kubernetes.io/service-account.uid';
/** The most that a TokenRequest may ask for: 136 years. */
const MAX_LIFE_SECONDS = 2 ** 32;

const accountOf = ({ metadata }: Secret) => ({
  namespace: metadata.namespace,
  name: metadata.annotations?.[ACCOUNT_NAME] ?? '',
});
const base64 = (text: string) => Buffer.from(text).toString('base64');

function belongsTo(secret: Secret, account: ServiceAccount | undefined): account is ServiceAccount {
  return (
    account !== undefined &&
    (secret.metadata.annotations?.[ACCOUNT_UID] || account.metadata.uid) === account.metadata.uid
  );
}

/** Fills in Secrets of the type `kubernetes.io/service-account-token`, and deletes those whose account is gone. */
export function tokenSecretController(context: Context): Reconciler {
  const secrets = context.informers.of(Secrets, { fieldSelector: 'type=kubernetes.io/service-account-token' });
  const accounts = context.informers.of(ServiceAccounts, { metadataOnly: true });
  const secretsOf = secrets.index((secret) => [objectKey(accountOf(secret))]);
  const authority = rootAuthority(context);
  const onAccount = onChange(accounts, ({ object }) => keysOf(secretsOf(objectKey(object.metadata))));

  return reconcileEach(secrets, [onAccount], async (secret, { client }) => {
    if (isDeleting(secret)) return;
    const { namespace, uid, resourceVersion } = secret.metadata;
    const cached = accounts.get(accountOf(secret));
    const account = belongsTo(secret, cached) ? cached : await client.find(ServiceAccounts, accountOf(secret));
    if (!belongsTo(secret, account))
      return client.delete(Secrets, secret.metadata, { preconditions: { uid, resourceVersion } });

    const data = {
      token: secret.data?.token || base64(await requestToken(client, account, secret)),
      namespace: base64(namespace),
      ...(authority && { 'ca.crt': base64(authority) }),
    };
    if (Object.entries(data).every(([key, value]) => secret.data?.[key] === value)) return;
    const annotations = { [ACCOUNT_UID]: account.metadata.uid };
    return client.patch(Secrets, secret.metadata, { metadata: { resourceVersion, annotations }, data });
  });
}

/** The token is bound to the Secret, so deleting the Secret revokes it. */
async function requestToken(
  client: Client,
  account: ServiceAccount,
  { metadata: { name, uid } }: Secret,
): Promise<string> {
  const spec = {
    expirationSeconds: MAX_LIFE_SECONDS,
    boundObjectRef: { apiVersion: 'v1', kind: 'Secret', name, uid },
  };
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec };
  const { status } = await client.subresource<TokenRequest>('POST', ServiceAccounts, account.metadata, 'token', {
    body,
  });
  return status.token;
}
