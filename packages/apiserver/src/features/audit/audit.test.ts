import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { attributesOf } from '@coracle/api/access';
import { expect, onTestFinished, test } from 'vitest';
import { LogFile } from './log-file.ts';
import { findRule, readPolicy } from './policy.ts';

const policy = (...rules: unknown[]) => readPolicy({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', rules });

test('the first rule that matches sets the level', () => {
  const rules = policy(
    { level: 'None', nonResourceURLs: ['/healthz*'] },
    { level: 'RequestResponse', resources: [{ resources: ['pods'] }], namespaces: ['shop'] },
    { level: 'Request', resources: [{ resources: ['pods/*'] }], verbs: ['create'] },
    { level: 'Metadata', userGroups: ['dev'] },
  );
  const levelOf = (parts: object, groups: string[] = []) =>
    findRule(rules, { username: 'ada', groups }, attributesOf(parts))?.level;
  expect(levelOf({ isResource: false, path: '/healthz/etcd' }, ['dev'])).toBe('None');
  expect(levelOf({ resource: 'pods', namespace: 'shop' })).toBe('RequestResponse');
  expect(levelOf({ resource: 'pods', subresource: 'exec', namespace: 'shop', verb: 'create' })).toBe('Request');
  expect(levelOf({ resource: 'pods', namespace: 'other' }, ['dev'])).toBe('Metadata');
  expect(levelOf({ resource: 'pods', namespace: 'other' })).toBeUndefined();
});

test('a policy may name wildcards, and groups that are not there yet', () => {
  const resources = [
    { group: '*', resources: ['*/status', 'secrets'] },
    { group: 'extensions' },
    { group: 'example.com', resources: ['widgets/*'] },
    { group: 'apiextensions.k8s.io', resources: ['customresourcedefinitions'] },
    { group: 'apiregistration.k8s.io', resources: ['apiservices/status'] },
    { resources: ['*', 'serviceaccounts/token', 'pods/exec', 'nodes/proxy'] },
  ];
  expect(policy({ level: 'Metadata', resources, namespaces: [''] })[0]?.resources).toHaveLength(resources.length);
});

test.each([
  [[], 'at least one rule'],
  [[{ level: 'All' }], 'rules[0].level: expected one of None, Metadata'],
  [[{ level: 'None', user: ['ada'] }], 'rules[0]: unknown field "user"'],
  [[{ level: 'None', verbs: 'get' }], 'rules[0].verbs: expected a list'],
  [[{ level: 'None', users: null }], 'rules[0].users: expected a list'],
  [[{ level: 'Metadata', users: ['system:serviceaccount:*'] }], 'users[0]: expected a whole name'],
  [[{ level: 'Metadata', verbs: ['GET'] }], 'verbs[0]: expected one of get'],
  [[{ level: 'Metadata', verbs: ['*'] }], 'verbs[0]: expected one of get'],
  [[{ level: 'Metadata', namespaces: ['*'] }], 'namespaces[0]: expected one namespace'],
  [[{ level: 'Metadata', nonResourceURLs: ['healthz'] }], 'starts with /'],
  [[{ level: 'Metadata', nonResourceURLs: ['/a*/b'] }], '* only at its end'],
  [[{ level: 'Metadata', resources: [{ group: 'core' }] }], 'no API group "core"'],
  [[{ level: 'Metadata', resources: [{ group: 'apps/v1' }] }], 'no API group "apps/v1"'],
  [[{ level: 'Metadata', resources: [{ resources: ['Secrets'] }] }], 'no resource "Secrets"'],
  [[{ level: 'Metadata', resources: [{ resources: ['deployments'] }] }], 'no resource "deployments"'],
  [[{ level: 'Metadata', resources: [{ resources: ['pods/logs'] }] }], 'no resource "pods/logs"'],
  [[{ level: 'Metadata', resources: [{ resourceNames: ['a'] }] }], 'resourceNames needs resources'],
])('the rules %j are refused', (rules, message) => {
  expect(() => policy(...rules)).toThrow(message);
});

test('a full log is rotated between lines, and only the newest are kept', () => {
  const folder = mkdtempSync(join(tmpdir(), 'coracle-audit-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = new LogFile(join(folder, 'log'), { maxBytes: 5, backups: 2 });
  for (const letter of 'abcdefg') file.append(`${letter}\n`);
  file.close();
  const contents = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]);
  expect(Object.fromEntries(contents)).toEqual({ log: 'g\n', 'log.1': 'e\nf\n', 'log.2': 'c\nd\n' });
});
