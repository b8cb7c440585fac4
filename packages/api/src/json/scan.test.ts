import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CachedEntry } from '../../../apiserver/src/core/storage/cache/entry.ts';
import { endOfValue, findMember } from './scan.ts';

test('a member is found where parsing finds it, whatever stands around it', () => {
  const key = fc.oneof(fc.constantFrom('wanted', 'wanted2', '"wanted":', '\\', '}'), fc.string());
  const value = fc.oneof(fc.jsonValue(), fc.dictionary(key, key));
  fc.assert(
    fc.property(fc.dictionary(key, value), (object) => {
      const json = Buffer.from(JSON.stringify(object));
      const start = findMember(json, 0, 'wanted');
      expect(start && json.toString('utf8', start, endOfValue(json, start))).toBe(JSON.stringify(object.wanted));
      expect(endOfValue(json, 0)).toBe(json.length);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('only spec.nodeName says which node a pod is on, not a label or selector of that name', () => {
  const decoy = { nodeName: 'decoy' };
  const nodeOf = (spec: unknown) => {
    const pod = { metadata: { name: 'a', labels: decoy }, spec, status: decoy };
    return new CachedEntry('n/a', 1, Buffer.from(JSON.stringify(pod))).nodeName;
  };
  expect(nodeOf({ nodeSelector: decoy })).toBe('');
  expect(nodeOf({ nodeSelector: decoy, nodeName: 'real' })).toBe('real');
  expect([undefined, null, 'nodeName', [decoy]].map(nodeOf)).toEqual(['', '', '', '']);
});
