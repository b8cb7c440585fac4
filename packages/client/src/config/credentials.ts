// Credentials that change while a process runs.
import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { decodeText, messageOf } from '@coracle/api';

export interface ExecPlugin {
  apiVersion: string;
  command: string;
  args?: string[];
  env?: { name: string; value: string }[];
}

interface ExecCredential {
  token?: string;
  clientCertificateData?: string;
  clientKeyData?: string;
  expirationTimestamp?: string;
}

/** A token file is read again each minute, since the node agent renews the ones it mounts. */
export function tokenFromFile(path: string): () => Promise<string> {
  return renewing(async () => ({ value: decodeText(await readFile(path)).trim(), expires: Date.now() + 60_000 }));
}

/** Runs a kubeconfig's credential program, and again shortly before its answer expires. */
export function credentialFromPlugin({ apiVersion, command, args, env }: ExecPlugin): () => Promise<ExecCredential> {
  const variables = {
    ...process.env,
    ...Object.fromEntries(env?.map(({ name, value }) => [name, value]) ?? []),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: 'ExecCredential', spec: { interactive: false } }),
  };
  return renewing(async () => {
    try {
      const { stdout } = await promisify(execFile)(command, args ?? [], { env: variables, timeout: 60_000 });
      const value: ExecCredential = JSON.parse(stdout).status;
      const expires = value.expirationTimestamp ? Date.parse(value.expirationTimestamp) - 10_000 : Infinity;
      return { value, expires };
    } catch (cause) {
      throw new Error(`the kubeconfig's credential program ${command} failed: ${messageOf(cause)}`, { cause });
    }
  });
}

function renewing<T>(fetch: () => Promise<{ value: T; expires: number }>): () => Promise<T> {
  let held: { value: T; expires: number } | undefined;
  let fetching: ReturnType<typeof fetch> | undefined;
  return async () => {
    if (held && Date.now() < held.expires) return held.value;
    fetching ??= fetch().finally(() => {
      fetching = undefined;
    });
    held = await fetching;
    return held.value;
  };
}
