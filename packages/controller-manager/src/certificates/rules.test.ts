import { parseCidr } from '@coracle/api';
import { expect, test } from 'vitest';
import { claimsOnlyItsOwn, NODE_CLIENT_SIGNER, refusalOf, USER_SIGNER } from './rules.ts';

const identity = { commonNames: ['system:node:a'], groups: ['system:nodes'], alternativeNames: [] };
const spec = { request: '', signerName: NODE_CLIENT_SIGNER, usages: ['digital signature', 'client auth'] };

test('a node gets its own identity and nothing more', () => {
  expect(refusalOf(spec, identity)).toBeUndefined();
  expect(refusalOf(spec, { ...identity, groups: ['system:nodes', 'system:masters'] })).toMatch('the subject must be');
  expect(refusalOf(spec, { ...identity, commonNames: ['system:node:a', 'admin'] })).toMatch('the subject must be');
  expect(refusalOf(spec, { ...identity, alternativeNames: [{ type: 'dns', value: 'a' }] })).toMatch('not allowed');
  expect(refusalOf({ ...spec, usages: ['client auth', 'cert sign'] }, identity)).toMatch('usages');
  expect(refusalOf({ ...spec, signerName: USER_SIGNER }, { ...identity, groups: ['system:masters'] })).toMatch(
    'never issued',
  );
});

test.each([
  ['a', 'dns', 'a', true],
  ['a', 'ip', '192.0.2.2', true],
  ['a', 'dns', 'b', false],
  ['a', 'ip', '192.0.2.1', false],
  ['a', 'ip', '10.96.0.1', false],
  ['a', 'ip', '127.0.0.1', false],
  ['kubernetes.default', 'dns', 'kubernetes.default', false],
])('node %s may serve as %s %s: %s', (node, type, value, allowed) => {
  const reserved = { hosts: ['192.0.2.1'], ranges: [parseCidr('10.96.0.0/16')] };
  expect(claimsOnlyItsOwn(node, { ...identity, alternativeNames: [{ type, value }] }, reserved)).toBe(allowed);
});
