import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { listIfPresent } from './files.ts';

/** The folder that holds `bin/coracle.js`, whether this code runs from its source or from a bundle. */
export function installationRoot(): string {
  for (let folder = dirname(fileURLToPath(import.meta.url)); folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, 'bin/coracle.js'))) return folder;
  }
  throw new Error(`Found no bin/coracle.js above ${import.meta.url}. Install coracle again.`);
}

const AUTHORITIES = '/etc/ssl/certs';

/**
 * Node.js parses every public authority before its first TLS connection, which takes a tenth of a second. Where the
 * machine keeps an index of them, OpenSSL can look one up if a webhook ever needs it.
 */
function nodeWithLazyAuthorities(): string[] {
  if (!listIfPresent(AUTHORITIES).some((file) => file.endsWith('.0'))) return [process.execPath];
  const addsNone = process.env.NODE_EXTRA_CA_CERTS === `${AUTHORITIES}/ca-certificates.crt`;
  const variables = [`SSL_CERT_DIR=${AUTHORITIES}`, 'SSL_CERT_FILE=/dev/null'];
  return ['env', ...(addsNone ? ['NODE_EXTRA_CA_CERTS='] : []), ...variables, process.execPath, '--use-openssl-ca'];
}

/** The command line of Node.js for a process that runs for long. */
export function tunedNode(): string[] {
  // Each of V8's background threads keeps some 10 MB that it once used for compiling.
  return [...nodeWithLazyAuthorities(), '--v8-pool-size=2'];
}

/** The command line of one of a cluster's own processes. */
export function componentCommand(name: string, ...flags: string[]): string[] {
  return [...tunedNode(), ...coracleCommand(name, ...flags).slice(1)];
}

/** The command line that runs `coracle ARGS` on the present Node.js. */
export function coracleCommand(...args: string[]): [string, ...string[]] {
  return [process.execPath, join(installationRoot(), 'bin/coracle.js'), ...args];
}
