// Authentication turns a request's credential into a user name and groups. Kubernetes stores no user accounts: a user
// is whoever a trusted certificate or token says, so any source of identity can be plugged in. What that user may do is
// a separate question, for authorization.
// Upstream's counterpart is k8s.io/apiserver/pkg/authentication.
import { type ApiError, ServiceAccounts, unauthorized } from '@coracle/api';
import { ANONYMOUS } from '@coracle/api/access';
import { type FlagType, type FlagValues, flag, flagTypes, optionalFlag } from '@coracle/component';
import type { AuthorizationFlags } from '../authorization/index.ts';
import type { ServerContext } from '../request/context.ts';
import type { Authenticator, Authorizer, Extension } from '../request/interfaces.ts';
import type { ApiRequest } from '../request/request.ts';
import { webSocketOffer } from '../request/websocket-offer.ts';
import { atLeastOne } from '../settings/flag-lists.ts';
import { parsedFile } from '../settings/parsed-file.ts';
import { createTokenVerifier } from './bearer-tokens.ts';
import { verifyClientCertificate } from './client-certificate.ts';
import type { Authentication } from './credentials.ts';
import { asksToImpersonate, impersonate } from './impersonation.ts';
import { issuerDocuments } from './issuer-discovery.ts';
import { reviewKinds } from './reviews.ts';
import { parseTokenFile } from './token-file.ts';
import { tokenSubresource } from './token-request.ts';
import { parseSigningKey, parseVerifyingKeys, TokenSigner } from './token-signer.ts';

const issuer: FlagType<string> = {
  placeholder: 'text',
  parse(name) {
    if (/^\S+$/.test(name) && (!name.includes(':') || URL.canParse(name))) return name;
    throw new Error(`${JSON.stringify(name)} is not a name or URL such as https://kubernetes.default.svc`);
  },
};

export const authenticationFlags = {
  tokenAuthFile: optionalFlag(parsedFile(parseTokenFile), 'bearer tokens, one a line: token,user,uid,"group,group"'),
  serviceAccountSigningKeyFile: optionalFlag(
    parsedFile(parseSigningKey),
    'the private key that signs service account tokens',
  ),
  serviceAccountKeyFile: flag(
    flagTypes.listOf(parsedFile(parseVerifyingKeys)),
    '',
    'further keys or certificates whose tokens are accepted, such as an earlier signing key',
  ),
  serviceAccountIssuer: flag(
    atLeastOne(issuer),
    'https://kubernetes.default.svc',
    'the issuer of those tokens, and then any others to accept',
  ),
  apiAudiences: optionalFlag(atLeastOne(issuer), 'a token must be meant for one of these (default: the issuers)'),
  anonymousAuth: optionalFlag(
    flagTypes.boolean,
    'whether a request without credentials goes on to authorization (default: only for health and version)',
  ),
};
export type AuthenticationFlags = FlagValues<typeof authenticationFlags>;

const PUBLIC_PATHS = /^\/((healthz|livez|readyz)(\/[\w-]+)?|version)\/?$/;

export function createAuthentication(
  { flags, store }: ServerContext<AuthenticationFlags & AuthorizationFlags>,
  authorizer: Authorizer,
): Authenticator & Extension {
  const signer = createSigner(flags);
  const verifyToken = createTokenVerifier(store, flags.tokenAuthFile ?? new Map(), signer);
  const documents = signer && issuerDocuments(signer);

  // Together they would let anybody do anything, so Kubernetes does not combine them either.
  const admitsAnonymous = flags.anonymousAuth && !flags.authorizationMode.includes('AlwaysAllow');
  const mayBeAnonymous = (path: string) =>
    admitsAnonymous || (flags.anonymousAuth !== false && PUBLIC_PATHS.test(path));

  /** A bad credential is refused even where none is needed, so that its holder finds out. */
  function identify(request: ApiRequest): Authentication | Promise<Authentication> {
    const { incoming, socket, attributes, receivedAt } = request;
    const byCertificate = verifyClientCertificate(socket, receivedAt);
    if (byCertificate?.user) return byCertificate;
    const token = /^bearer +(\S+)$/i.exec(incoming.headers.authorization ?? '')?.[1] ?? webSocketOffer(request).token;
    if (token) return verifyToken(token);
    return (
      byCertificate ?? (mayBeAnonymous(attributes.path) ? { user: ANONYMOUS } : { refusal: 'no credentials were sent' })
    );
  }

  function accept(request: ApiRequest, outcome: Authentication): void | Promise<void> {
    if (!outcome.user) throw refusal(outcome.refusal);
    request.user = outcome.user;
    if (asksToImpersonate(request.incoming)) return impersonate(request, authorizer);
  }

  return {
    authenticate(request) {
      const outcome = identify(request);
      return outcome instanceof Promise
        ? outcome.then((settled) => accept(request, settled))
        : accept(request, outcome);
    },
    kinds: reviewKinds(verifyToken),
    subresources: signer && [
      { resource: ServiceAccounts, name: 'token', subresource: tokenSubresource(store, signer) },
    ],
    handle({ attributes }) {
      const document = attributes.verb === 'get' ? documents?.get(attributes.path) : undefined;
      return document && Promise.resolve(document);
    },
  };
}

function createSigner(flags: AuthenticationFlags): TokenSigner | undefined {
  const { serviceAccountSigningKeyFile: key, serviceAccountIssuer: issuers, apiAudiences = issuers } = flags;
  const otherKeys = flags.serviceAccountKeyFile.flat();
  if (key) return new TokenSigner(key, { issuers, audiences: apiAudiences, otherKeys });
  if (otherKeys.length > 0) throw new Error('--service-account-key-file needs --service-account-signing-key-file');
  return undefined;
}

/** The client learns only that it was refused. The cause goes to the audit log and the journal. */
function refusal(cause: string): ApiError {
  return Object.assign(unauthorized(), { cause });
}
