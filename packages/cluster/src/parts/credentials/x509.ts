// The ASN.1 structures of RFC 5280 that a cluster's certificates use. They are spelled out, since with a library
// a new cluster takes longer to start (docs/performance.md).

import { createHash, type KeyObject, randomBytes, sign } from 'node:crypto';
import { isIPv4 } from 'node:net';
import { IpAddress } from '@coracle/api';
import * as der from './der.ts';
import { sequence, set, tagged, taggedBytes } from './der.ts';
import type { Identity } from './identities.ts';

export type Block = Buffer;

const IDS = {
  commonName: '2.5.4.3',
  organization: '2.5.4.10',
  subjectKey: '2.5.29.14',
  keyUsage: '2.5.29.15',
  alternativeNames: '2.5.29.17',
  basicConstraints: '2.5.29.19',
  authorityKey: '2.5.29.35',
  extendedKeyUsage: '2.5.29.37',
  server: '1.3.6.1.5.5.7.3.1',
  client: '1.3.6.1.5.5.7.3.2',
  extensionRequest: '1.2.840.113549.1.9.14',
  ecdsaWithSha256: '1.2.840.10045.4.3.2',
};

const DAY_MS = 24 * 60 * 60 * 1000;

const id = (name: keyof typeof IDS) => der.objectIdentifier(IDS[name]);

function partOf(block: Block, index: number): Block {
  const part = der.partsOf(block)[index];
  if (!part) throw new Error('the authority has no X.509 certificate of version 3');
  return part;
}

export function distinguishedName({ user, groups = [] }: Pick<Identity, 'user' | 'groups'>): Block {
  const part = (type: keyof typeof IDS, value: string) => set(sequence(id(type), der.text(value)));
  return sequence(...groups.map((group) => part('organization', group)), part('commonName', user));
}

export function publicKeyInfo(key: KeyObject): Block {
  return key.export({ type: 'spki', format: 'der' });
}

export function readCertificate(raw: Buffer): { subject: Block; publicKey: Block } {
  const content = partOf(raw, 0);
  return { subject: partOf(content, 5), publicKey: partOf(content, 6) };
}

function keyId(publicKey: Block): Buffer {
  // The first byte counts the unused bits.
  return createHash('sha1')
    .update(der.contentOf(partOf(publicKey, 1)).subarray(1))
    .digest();
}

function extension(name: keyof typeof IDS, value: Block, { critical } = { critical: false }): Block {
  return sequence(id(name), ...(critical ? [der.TRUE] : []), der.bytes(value));
}

function keyUsage(bits: number, unusedBits: number): Block {
  return extension('keyUsage', der.bits(Uint8Array.of(bits), unusedBits), { critical: true });
}

export function authorityExtensions(publicKey: Block): Block[] {
  const signsDataAndCertificates = keyUsage(0b1000_0100, 2);
  return [
    extension('basicConstraints', sequence(der.TRUE), { critical: true }),
    signsDataAndCertificates,
    extension('subjectKey', der.bytes(keyId(publicKey))),
  ];
}

export function leafExtensions(identity: Identity, authorityKey: Block): Block[] {
  const signsData = keyUsage(0b1000_0000, 7);
  return [
    signsData,
    extension('extendedKeyUsage', sequence(...identity.usages.map(id))),
    ...alternativeNames(identity),
    // Python's TLS client, in its default strict mode, refuses a certificate that does not name its authority's key.
    extension('authorityKey', sequence(taggedBytes(0, keyId(authorityKey)))),
  ];
}

function alternativeNames({ hosts = [] }: Identity): Block[] {
  const names = hosts.map((host) =>
    isIPv4(host) || host.includes(':')
      ? taggedBytes(7, Uint8Array.from(new IpAddress(host).bytes))
      : taggedBytes(2, Buffer.from(host)),
  );
  return names.length > 0 ? [extension('alternativeNames', sequence(...names))] : [];
}

function signed(label: string, content: Block, key: KeyObject): string {
  const signature = der.bits(sign('sha256', content, key));
  const text = sequence(content, sequence(id('ecdsaWithSha256')), signature).toString('base64');
  return `-----BEGIN ${label}-----\n${text.replace(/.{1,64}/g, '$&\n')}-----END ${label}-----\n`;
}

export interface CertificateContent {
  issuer: Block;
  subject: Block;
  publicKey: Block;
  extensions: Block[];
  validDays?: number | undefined;
}

/** PEM, signed with an ECDSA key. */
export function certificate(content: CertificateContent, key: KeyObject): string {
  const { issuer, subject, publicKey, extensions, validDays = 3650 } = content;
  const version3 = tagged(0, der.integer(Uint8Array.of(2)));
  // The first byte keeps it positive, and its encoding the shortest.
  const serial = der.integer(Buffer.concat([Uint8Array.of(1), randomBytes(16)]));
  // Backdated, for machines whose clocks run behind this one's.
  const validity = sequence(der.time(Date.now() - DAY_MS), der.time(Date.now() + validDays * DAY_MS));
  const algorithm = sequence(id('ecdsaWithSha256'));
  const parts = [version3, serial, algorithm, issuer, validity, subject, publicKey, tagged(3, sequence(...extensions))];
  return signed('CERTIFICATE', sequence(...parts), key);
}

/** PEM, as in RFC 2986. */
export function signingRequest(identity: Identity, publicKey: Block, key: KeyObject): string {
  const names = sequence(id('extensionRequest'), set(sequence(...alternativeNames(identity))));
  const wanted = identity.hosts?.length ? tagged(0, names) : tagged(0);
  return signed(
    'CERTIFICATE REQUEST',
    sequence(der.integer(Uint8Array.of(0)), distinguishedName(identity), publicKey, wanted),
    key,
  );
}
