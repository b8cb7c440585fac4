import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { identities } from '../parts/credentials/identities.ts';
import { writePrivate } from '../system/files.ts';
import type { Plan } from './plan.ts';

/** The server's flags for its certificate: those given, or else the pair in `--cert-dir`, which is made if missing. */
export async function servingCertificate({ server, certDir }: Plan): Promise<Record<string, string>> {
  if (server['tls-cert-file'] || server['tls-private-key-file']) return {};
  if (!certDir) throw new Error('--cert-dir or --tls-cert-file is required');
  const [certFile, keyFile] = [join(certDir, 'apiserver.crt'), join(certDir, 'apiserver.key')];
  if (!existsSync(certFile) && !existsSync(keyFile)) {
    const { createAuthority, createSigner } = await import('../parts/credentials/certificates.ts');
    const authority = createAuthority('coracle-envtest');
    const hosts = [server['bind-address'] ?? [], server['advertise-address'] ?? []].flat();
    const { cert, key } = createSigner(authority)(identities.apiServer(hosts));
    writePrivate(keyFile, key);
    writePrivate(certFile, cert + authority.cert);
  }
  return { 'tls-cert-file': certFile, 'tls-private-key-file': keyFile };
}
