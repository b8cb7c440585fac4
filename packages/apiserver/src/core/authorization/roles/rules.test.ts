import type { PolicyRule } from '@coracle/api';
import { attributesOf } from '@coracle/api/access';
import { expect, test } from 'vitest';
import { allow, allowPaths } from './allow.ts';
import { ruleAllows, uncovered } from './rules.ts';

test.each<[PolicyRule, Parameters<typeof attributesOf>[0], boolean]>([
  [allow('get', '', 'pods'), { resource: 'pods' }, true],
  [allow('get', '', 'pods'), { resource: 'pods', subresource: 'log' }, false],
  [allow('get', '', 'pods'), { resource: 'pods', group: 'metrics.k8s.io' }, false],
  [allow('get', '', 'pods/*'), { resource: 'pods', subresource: 'log' }, false],
  [allow('get', '*', '*/scale'), { resource: 'deployments', subresource: 'scale', group: 'apps' }, true],
  [allow('get', '', 'secrets', 'own'), { resource: 'secrets', name: 'own' }, true],
  [allow('get', '', 'secrets', 'own'), { resource: 'secrets' }, false],
  [allow('get', '', 'secrets', '*'), { resource: 'secrets', name: 'own' }, false],
  [allow('*', '*', '*'), { isResource: false, path: '/metrics' }, false],
  [allowPaths('/logs/*'), { isResource: false, path: '/logs/today' }, true],
  [allowPaths('/logs'), { isResource: false, path: '/logs/today' }, false],
])('%j on a get of %j: %s', (rule, parts, expected) => {
  expect(ruleAllows(rule, attributesOf({ verb: 'get', ...parts }))).toBe(expected);
});

test('several rules together cover a wider one', () => {
  const held = [allow('get', '', 'pods secrets'), allow('list', '', 'pods')];
  expect([...uncovered(held, [allow('get list', '', 'pods secrets')])]).toEqual([allow('list', '', 'secrets')]);
});

test('only a wildcard covers a wildcard, and no list of names covers all names', () => {
  const named = { ...allow('get', '', 'pods'), resourceNames: [''] };
  expect([...uncovered([allow('get list watch', '', 'pods')], [allow('*', '', 'pods')])]).toHaveLength(1);
  expect([...uncovered([named], [allow('get', '', 'pods')])]).toHaveLength(1);
  expect([...uncovered([allowPaths('/logs/*')], [allowPaths('/logs/today/*')])]).toEqual([]);
});
