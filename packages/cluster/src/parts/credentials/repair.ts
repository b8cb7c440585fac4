// Every certificate can be signed again. Only a key that someone outside the folder relies on cannot be made anew unasked.
import { createPrivateKey } from 'node:crypto';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { ClusterError } from '../../system/cluster-error.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { AUTHORITY_NAMES } from './identities.ts';
import { Pki } from './pki.ts';

const NEW_AUTHORITY_COST = 'kubeconfigs from `user add` and machines that have joined need new credentials';
const NEW_TOKEN_KEY_COST = 'the service account tokens that exist stop working';

function isPrivateKey(file: string): boolean {
  const text = readFileSync(file);
  try {
    return createPrivateKey(text).type === 'private';
  } catch {
    return false;
  }
}

function lostKey(fault: string, files: string, cost: string): ClusterError {
  return new ClusterError(
    `${fault} The objects and volumes are safe.\n` +
      `Put the file back from a backup, or from a snapshot, which is a tar file. Or move ${files} away: ` +
      `\`up\` then makes a new key, and ${cost}.`,
  );
}

/** Throws for what `repairCredentials` leaves to the user. */
export function checkCredentials(folder: DataFolder): void {
  const pki = new Pki(folder.path('pki'));
  if (pki.stateOf('ca') === 'keyless') {
    const fault = `${pki.files('ca').keyFile} is missing, cannot be read or does not fit ca.crt.`;
    throw lostKey(fault, 'ca.crt and ca.key', NEW_AUTHORITY_COST);
  }
  const tokenKey = pki.serviceAccountKeyFile;
  if (existsSync(tokenKey) && !isPrivateKey(tokenKey))
    throw lostKey(`${tokenKey} holds no key.`, 'it', NEW_TOKEN_KEY_COST);
}

/** Renews or replaces the authorities that need it, and returns what to tell the user of each. */
export async function repairCredentials(folder: DataFolder): Promise<string[]> {
  const pki = new Pki(folder.path('pki'));
  const repairs: string[] = [];
  for (const name of AUTHORITY_NAMES) {
    const state = pki.stateOf(name);
    if (state === 'sound') continue;
    if (state === 'keyless') for (const file of Object.values(pki.files(name))) rmSync(file, { force: true });
    await pki.authority(name);
    repairs.push(
      state === 'renewable'
        ? `pki/${name}.crt was unreadable or near its end, and is renewed. The certificates that it signed stay valid.`
        : `pki/${name}.key was lost, so there is a new authority${name === 'ca' ? `: ${NEW_AUTHORITY_COST}` : ''}.`,
    );
  }
  if (!existsSync(pki.serviceAccountKeyFile)) {
    pki.ensureServiceAccountKey();
    repairs.push(`pki/service-account.key was lost, so there is a new one: ${NEW_TOKEN_KEY_COST}.`);
  }
  return repairs;
}
