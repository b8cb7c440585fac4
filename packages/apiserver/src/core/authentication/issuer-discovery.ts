import type { Reply } from '../request/request.ts';
import type { TokenSigner } from './token-signer.ts';

const KEYS_PATH = '/openid/v1/jwks';

/** The OpenID documents, by path, with which another service checks a token without asking the cluster. */
export function issuerDocuments(signer: TokenSigner): Map<string, Reply> {
  const configuration = {
    issuer: signer.issuer,
    jwks_uri: signer.issuer.replace(/\/$/, '') + KEYS_PATH,
    response_types_supported: ['id_token'],
    subject_types_supported: ['public'],
    id_token_signing_alg_values_supported: [...new Set(signer.publicJwks.map(({ alg }) => alg))],
  };
  return new Map([
    ['/.well-known/openid-configuration', { body: configuration }],
    [KEYS_PATH, { body: { keys: signer.publicJwks }, contentType: 'application/jwk-set+json' }],
  ]);
}
