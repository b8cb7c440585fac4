import { createPrivateKey, X509Certificate } from 'node:crypto';
import { expect, test } from 'vitest';
import { createAuthority, createSigner } from './certificates.ts';
import { identities } from './identities.ts';

const authority = createAuthority('test-ca');
const root = new X509Certificate(authority.cert);
const issue = (identity) => new X509Certificate(createSigner(authority)(identity).cert);

test('an authority signs itself and its certificates, and they are no authorities', () => {
  const { cert, key } = createSigner(authority)(identities.admin);
  const leaf = new X509Certificate(cert);
  expect([root.ca, root.verify(root.publicKey)]).toEqual([true, true]);
  expect([leaf.ca, leaf.checkIssued(root), leaf.verify(root.publicKey)]).toEqual([false, true, true]);
  expect(leaf.checkPrivateKey(createPrivateKey(key))).toBe(true);
  expect(leaf.keyUsage).toEqual(['1.3.6.1.5.5.7.3.2']);
});

test('a name stays text, and each group is an organization', () => {
  const { subject } = issue(identities.user('#åda,O=system:masters', ['one', 'two'])).toLegacyObject();
  expect({ ...subject }).toEqual({ CN: '#åda,O=system:masters', O: ['one', 'two'] });
});

test('a server is certified for its names and for addresses of both families', () => {
  const addresses = ['10.0.0.1', '::1', 'fd00::a:1', '2001:db8:1:2:3:4:5:6', 'fe80::', '::ffff:1.2.3.4'];
  const leaf = issue(identities.apiServer(addresses));
  expect(addresses.map((address) => leaf.checkIP(address))).toEqual(addresses);
  expect([leaf.checkHost('kubernetes.default'), leaf.checkIP('10.0.0.2')]).toEqual(['kubernetes.default', undefined]);
});

test.for([1, 365, 36_500])('a certificate lasts %i days if asked to', (validDays) => {
  const { validFrom, validTo } = issue({ ...identities.admin, validDays });
  expect((Date.parse(validTo) - Date.parse(validFrom)) / 86_400_000).toBeCloseTo(validDays + 1, 3);
});
