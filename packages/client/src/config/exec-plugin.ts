// A kubeconfig's credential program, such as a cloud's sign-in. Upstream's counterpart is
// plugin/pkg/client/auth/exec in client-go.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { isatty } from 'node:tty';
import { decodeText, messageOf, stringifyJson } from '@coracle/api';
import type { Credential } from './connection.ts';
import { renewing } from './credentials.ts';
import { parseMapping, type Read, readAs } from './parse.ts';

export const EXEC = {
  apiVersion: 'string',
  command: 'string',
  args: ['string'],
  env: [{ name: 'string', value: 'string' }],
  installHint: 'string',
  interactiveMode: 'string',
  provideClusterInfo: 'boolean',
} as const;
type Exec = Read<typeof EXEC>;

const STATUS = {
  token: 'string',
  clientCertificateData: 'string',
  clientKeyData: 'string',
  expirationTimestamp: 'string',
} as const;

const API_VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];
const MODES = ['Never', 'IfAvailable', 'Always'];
const MAX_OUTPUT_BYTES = 1024 * 1024;
const RENEW_EARLY_MS = 10_000;

/** Runs it on first use, shortly before its answer expires, and after a 401. `folder` is the kubeconfig's. */
export function credentialFromPlugin(exec: Exec, folder: string, cluster: object) {
  const { apiVersion = '', command = '', interactiveMode = 'IfAvailable' } = exec;
  if (!command) throw new Error('exec.command is not set');
  if (!API_VERSIONS.includes(apiVersion)) throw new Error(`exec.apiVersion must be ${API_VERSIONS.join(' or ')}`);
  if (!MODES.includes(interactiveMode)) throw new Error(`exec.interactiveMode must be one of ${MODES.join(', ')}`);
  if (exec.env?.some(({ name }) => !name)) throw new Error('a variable in exec.env has no name');
  const program = command.includes('/') ? resolve(folder, command) : command;

  return renewing(async () => {
    try {
      const interactive = interactiveMode !== 'Never' && isatty(0);
      if (interactiveMode === 'Always' && !interactive)
        throw new Error('its interactiveMode is Always, but standard input is not a terminal');
      const spec = { cluster: exec.provideClusterInfo ? cluster : undefined, interactive };
      const request = stringifyJson({ kind: 'ExecCredential', apiVersion, spec });
      return await readAnswer(await run(program, exec, request, interactive), apiVersion);
    } catch (cause) {
      throw new Error(`the kubeconfig's credential program ${command} failed: ${messageOf(cause)}`, { cause });
    }
  });
}

/** It prompts on standard error, and has no deadline, since a person may be signing in with a browser. */
async function run(program: string, exec: Exec, request: string, isInteractive: boolean): Promise<string> {
  const own = Object.fromEntries(exec.env?.map(({ name, value = '' }) => [name, value]) ?? []);
  const child = spawn(program, exec.args ?? [], {
    env: { ...process.env, ...own, KUBERNETES_EXEC_INFO: request },
    stdio: [isInteractive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  let output = Buffer.alloc(0);
  child.stdout.on('data', (chunk) => {
    output = Buffer.concat([output, chunk]);
    if (output.length <= MAX_OUTPUT_BYTES) return;
    child.stdout.destroy();
    child.kill('SIGKILL');
  });
  const [code, signal] = await once(child, 'close').catch((error) => {
    throw error.code === 'ENOENT' ? new Error(`it is not installed\n${exec.installHint ?? ''}`.trim()) : error;
  });
  if (output.length > MAX_OUTPUT_BYTES) throw new Error(`it printed more than ${MAX_OUTPUT_BYTES} bytes`);
  if (code !== 0) throw new Error(signal ? `it was ended by ${signal}` : `it exited with code ${code}`);
  return decodeText(output);
}

async function readAnswer(output: string, apiVersion: string): Promise<{ value: Credential; expires: number }> {
  const answer = await parseMapping(output).catch((cause) => {
    throw new Error(`its output is no ExecCredential: ${messageOf(cause)}`);
  });
  if ((answer.apiVersion ?? apiVersion) !== apiVersion)
    throw new Error(`it answered in ${answer.apiVersion}, but the kubeconfig asks for ${apiVersion}`);
  const status = readAs(STATUS, answer.status ?? {}, 'status');
  const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = status;
  if (!cert !== !key) throw new Error('it gave only one of a certificate and its key');
  if (!token && !cert) throw new Error('it gave neither a token nor a certificate');
  const expires = expirationTimestamp ? Date.parse(expirationTimestamp) - RENEW_EARLY_MS : Number.POSITIVE_INFINITY;
  if (Number.isNaN(expires)) throw new Error('its expirationTimestamp is not a time');
  return { value: { token: token || undefined, cert: cert || undefined, key: key || undefined }, expires };
}
