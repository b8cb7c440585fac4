// A file's name proves nothing: many projects have a `cluster.json` or a `kubeconfig`. These look at the content.
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { decodeText } from '@coracle/api';
import { hasCode } from '../../system/cluster-error.ts';

/** Undefined if there is no such file. */
export function readText(path: string): string | undefined {
  try {
    return decodeText(readFileSync(path));
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR')) return undefined;
    throw error;
  }
}

/** It need not be whole, so that a file which was cut short is recognised too. */
const hasFields = (text = '', ...fields: string[]) => fields.every((field) => new RegExp(`"${field}"\\s*:`).test(text));

export const isClusterFile = (path: string) => hasFields(readText(path), 'format', 'initialized', 'addressBlock');
export const isJoinedNodeFile = (path: string) => hasFields(readText(path), 'format', 'address', 'server', 'authority');

export function readCertificate(path: string): X509Certificate | undefined {
  const text = readText(path);
  try {
    return new X509Certificate(text ?? '');
  } catch {
    return undefined;
  }
}

export const isSignedByCoracle = (path: string) => /^CN=coracle-[a-z-]*ca$/.test(readCertificate(path)?.issuer ?? '');

export const isNodeKubeconfig = (path: string) => /"cluster":"coracle","user":"system:node:/.test(readText(path) ?? '');

/** Not if the user has added another cluster to it, whose credentials may be nowhere else. */
export function isAdminKubeconfig(path: string): boolean {
  const text = readText(path);
  return text === '' || (!!text?.includes('coracle-admin') && text.match(/\bserver"?:/g)?.length === 1);
}
