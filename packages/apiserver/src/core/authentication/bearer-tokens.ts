import { createHash } from 'node:crypto';
import type { User } from '@coracle/api/access';
import type { Store } from '../storage/format/store.ts';
import { verifyBootstrapToken } from './bootstrap-tokens.ts';
import type { Authentication } from './credentials.ts';
import { ServiceAccountTokens } from './service-account-tokens.ts';
import type { TokenSigner } from './token-signer.ts';

type TokenAuthentication = Authentication & { readonly audiences?: readonly string[] };

/** Without audiences, the token must be meant for this API server. */
export type VerifyToken = (
  token: string,
  audiences?: readonly string[],
) => TokenAuthentication | Promise<TokenAuthentication>;

// Tokens are looked up by digest, so that the time a lookup takes says nothing about them.
const digestOf = (token: string) => createHash('sha256').update(token).digest('base64');

/** Tries the token file, service account tokens and bootstrap tokens. */
export function createTokenVerifier(
  store: Store,
  listed: Map<string, User>,
  signer: TokenSigner | undefined,
): VerifyToken {
  const ownAudiences = signer?.audiences ?? [];
  const users = new Map([...listed].map(([token, user]) => [digestOf(token), user]));
  const serviceAccounts = signer && new ServiceAccountTokens(store, signer);

  return (token, audiences) => {
    const digest = digestOf(token);
    const user = users.get(digest);
    if (!user && serviceAccounts && token.startsWith('eyJ')) {
      return serviceAccounts.verify(token, digest, audiences ?? ownAudiences);
    }
    const outcome = user ? { user } : verifyBootstrapToken(store, token, Date.now());
    if (!outcome?.user) return outcome ?? { refusal: 'invalid bearer token' };
    const isForThisServer = !audiences || audiences.some((audience) => ownAudiences.includes(audience));
    return isForThisServer
      ? { user: outcome.user, audiences: ownAudiences }
      : { refusal: 'the token is for the API server only' };
  };
}
