// Loaded on first use: the library is large, and most clusters never see a request.
// It needs this polyfill to be loaded before it.
import '@abraham/reflection';
import { createPrivateKey, KeyObject, webcrypto } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import type { RequestedIdentity } from './rules.ts';

/** For machines whose clocks run behind this one's. */
const BACKDATING_MS = 5 * 60_000;
const YEAR_MS = 365 * 24 * 3_600_000;
const CURVES: Record<string, string> = { prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521' };

export interface Authority {
  readonly cert: Buffer;
  readonly key: Buffer;
}

const parse = (request: string) => new x509.Pkcs10CertificateRequest(Buffer.from(request, 'base64').toString());

function alternativeNames(request: x509.Pkcs10CertificateRequest): x509.JsonGeneralName[] {
  return request.extensions.flatMap((each) =>
    each instanceof x509.SubjectAlternativeNameExtension ? each.names.toJSON() : [],
  );
}

/** Reads `spec.request`. Throws unless it is signed by the key that it asks a certificate for. */
export async function readApplication(encoded: string): Promise<RequestedIdentity> {
  const request = parse(encoded);
  if (!(await request.verify())) throw new Error('the request is not signed by its own key');
  const { subjectName } = request;
  return {
    commonNames: subjectName.getField('CN'),
    groups: subjectName.getField('O'),
    alternativeNames: alternativeNames(request),
  };
}

/** Takes the subject, the key and the alternative names from the request, and none of its other extensions. */
export async function issue(
  authority: Authority,
  encoded: string,
  usages: readonly string[],
  lifetime: number,
): Promise<string> {
  const request = parse(encoded);
  const issuer = new x509.X509Certificate(authority.cert.toString());
  const names = alternativeNames(request);
  const encipherment = usages.includes('key encipherment') ? x509.KeyUsageFlags.keyEncipherment : 0;
  const purpose = usages.includes('server auth') ? x509.ExtendedKeyUsage.serverAuth : x509.ExtendedKeyUsage.clientAuth;
  const certificate = await x509.X509CertificateGenerator.create({
    subject: request.subjectName,
    issuer: issuer.subjectName,
    publicKey: request.publicKey,
    ...(await signingKeyOf(authority)),
    notBefore: new Date(Date.now() - BACKDATING_MS),
    notAfter: new Date(Math.min(Date.now() + lifetime, issuer.notAfter.getTime())),
    extensions: [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature | encipherment, true),
      new x509.ExtendedKeyUsageExtension([purpose]),
      await x509.AuthorityKeyIdentifierExtension.create(issuer.publicKey),
      ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(names)] : []),
    ],
  });
  return `${certificate.toString('pem').trim()}\n`;
}

async function signingKeyOf(authority: Authority) {
  const key = createPrivateKey(authority.key);
  const namedCurve = CURVES[key.asymmetricKeyDetails?.namedCurve ?? ''];
  const signingAlgorithm = {
    hash: 'SHA-256',
    ...(namedCurve ? { name: 'ECDSA', namedCurve } : { name: 'RSASSA-PKCS1-v1_5' }),
  };
  const pkcs8 = key.export({ type: 'pkcs8', format: 'der' });
  return {
    signingAlgorithm,
    signingKey: await webcrypto.subtle.importKey('pkcs8', pkcs8, signingAlgorithm, false, ['sign']),
  };
}

/** A certificate that nobody vouches for, and then its key. */
export async function selfSigned(commonName: string): Promise<string> {
  const signingAlgorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
  const keys = await webcrypto.subtle.generateKey(signingAlgorithm, true, ['sign', 'verify']);
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    name: [{ CN: [commonName] }],
    keys,
    signingAlgorithm,
    notBefore: new Date(Date.now() - BACKDATING_MS),
    notAfter: new Date(Date.now() + 10 * YEAR_MS),
  });
  const key = KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' });
  return `${certificate.toString('pem').trim()}\n${key}`;
}
