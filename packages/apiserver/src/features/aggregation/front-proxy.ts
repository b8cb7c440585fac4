// The front-proxy convention: an aggregated server believes the `X-Remote-*` headers of a client whose
// certificate comes from the request-header authority, which signs no other.
import { X509Certificate } from 'node:crypto';
import type { OutgoingHttpHeaders } from 'node:http';
import { ConfigMaps } from '@coracle/api';
import type { User } from '@coracle/api/access';
import { type FlagValues, optionalFlag } from '@coracle/component';
import type { ServerContext } from '../../core/request/context.ts';
import { certificateFile, privateKeyFile } from '../../core/settings/pem-files.ts';

export const aggregationFlags = {
  proxyClientCertFile: optionalFlag(certificateFile, 'the certificate to show to aggregated API servers'),
  proxyClientKeyFile: optionalFlag(privateKeyFile, 'its private key'),
  requestheaderClientCaFile: optionalFlag(certificateFile, 'its authority, which is published for them to trust'),
};
export type AggregationFlags = FlagValues<typeof aggregationFlags> & { clientCaFile?: Buffer | undefined };

/** Node writes a header as Latin-1, and its reader expects UTF-8. */
const asHeader = (text: string) => Buffer.from(text).toString('latin1');

export function identityHeaders({ username, uid, groups, extra = {} }: User): OutgoingHttpHeaders {
  const headers: OutgoingHttpHeaders = { 'x-remote-user': asHeader(username), 'x-remote-group': groups.map(asHeader) };
  if (uid) headers['x-remote-uid'] = asHeader(uid);
  for (const [key, values] of Object.entries(extra)) {
    const escaped = Buffer.from(key)
      .toString('latin1')
      .replace(/[^\w.-]/g, (byte) => `%${Buffer.from(byte, 'latin1').toString('hex')}`);
    headers[`x-remote-extra-${escaped}`] = values.map(asHeader);
  }
  return headers;
}

/** Writes the ConfigMap from which aggregated servers learn whom to trust. */
export async function publishTrust({ flags, objects }: ServerContext<AggregationFlags>): Promise<void> {
  const { clientCaFile, proxyClientCertFile, requestheaderClientCaFile } = flags;
  const proxyName = proxyClientCertFile && /^CN=(.*)$/m.exec(new X509Certificate(proxyClientCertFile).subject)?.[1];
  const data: Record<string, string> = {
    ...(clientCaFile && { 'client-ca-file': clientCaFile.toString() }),
    ...(requestheaderClientCaFile && {
      'requestheader-client-ca-file': requestheaderClientCaFile.toString(),
      'requestheader-allowed-names': JSON.stringify(proxyName ? [proxyName] : []),
      'requestheader-username-headers': '["X-Remote-User"]',
      'requestheader-uid-headers': '["X-Remote-Uid"]',
      'requestheader-group-headers': '["X-Remote-Group"]',
      'requestheader-extra-headers-prefix': '["X-Remote-Extra-"]',
    }),
  };
  const metadata = { namespace: 'kube-system', name: 'extension-apiserver-authentication' };
  await objects.ensure(ConfigMaps, { metadata, data });
  await objects.update(ConfigMaps, metadata, (configMap) => {
    configMap.data = data;
  });
}
