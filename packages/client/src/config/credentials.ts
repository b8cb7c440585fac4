// Credentials that change while a process runs.
import { readFile } from 'node:fs/promises';
import { decodeText, messageOf } from '@coracle/api';

const TOKEN_FILE_MS = 60_000;

/** Keeps a value until it expires, or is handed back as refused. Those who ask meanwhile share one renewal. */
export function renewing<T>(fetch: () => Promise<{ value: T; expires: number }>): (refused?: T) => Promise<T> {
  let held: { value: T; expires: number } | undefined;
  let fetching: ReturnType<typeof fetch> | undefined;
  return async (refused) => {
    if (held?.value === refused) held = undefined;
    if (held && Date.now() < held.expires) return held.value;
    fetching ??= fetch().finally(() => {
      fetching = undefined;
    });
    held = await fetching;
    return held.value;
  };
}

/**
 * A token file is read again each minute, since the node agent renews the ones it mounts. While it is missing or
 * empty, the last token stands in, which at first is `fallback`.
 */
export function tokenFromFile(path: string, fallback?: string): () => Promise<string> {
  let last = fallback;
  return renewing(async () => {
    try {
      const token = decodeText(await readFile(path)).trim();
      if (!token) throw new Error('it is empty');
      last = token;
      return { value: token, expires: Date.now() + TOKEN_FILE_MS };
    } catch (cause) {
      if (last) return { value: last, expires: 0 };
      throw new Error(`cannot read the token file ${path}: ${messageOf(cause)}`, { cause });
    }
  });
}

/** The `oidc` provider's token, for as long as it lasts. Renewing it would spend the refresh token that kubectl keeps. */
export function tokenFromOidc(idToken = ''): () => string {
  const expires = expiryOf(idToken);
  return () => {
    if (Date.now() < expires) return idToken;
    const advice = 'run any kubectl command to renew it, or use an exec plugin such as kubelogin';
    throw new Error(
      `the auth-provider "oidc" has no id-token that is still valid, and this client cannot get one; ${advice}`,
    );
  };
}

function expiryOf(jwt: string): number {
  try {
    return JSON.parse(Buffer.from(jwt.split('.')[1] ?? '', 'base64url').toString()).exp * 1000;
  } catch {
    return 0;
  }
}
