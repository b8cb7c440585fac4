import { expect, test } from 'vitest';
import { Lineage } from './lineage.ts';

const named = (uid) => ({ metadata: { name: 'data', uid } });
const generated = (uid) => ({ metadata: { name: `data-${uid}`, generateName: 'data-', uid } });
const claims = (...objects) => new Map([['claims', objects]]);
const replacements = (lineage, ...objects) =>
  lineage.replacementsIn(claims(...objects)).map(({ object }) => object.metadata.uid);

test('an object with the name of an earlier one and another uid has replaced it', () => {
  const lineage = new Lineage(claims(named('a')));
  expect([replacements(lineage, named('a')), replacements(lineage), replacements(lineage, named('b'))]).toEqual([
    [],
    [],
    ['b'],
  ]);
});

test('the first object of a name that comes in a step is the original', () => {
  const lineage = new Lineage();
  for (const uid of ['a', 'b']) lineage.saw('claims', named(uid));
  expect(replacements(lineage, named('b'))).toEqual(['b']);
});

test('objects with generated names are replaced if none is left of those that the step began with', () => {
  const lineage = new Lineage(claims(generated('a'), generated('b')));
  expect(replacements(lineage, generated('b'), generated('c'))).toEqual([]);
  expect(replacements(lineage, generated('c'))).toEqual(['c']);
});

test('an operator that has made two by mistake may keep either', () => {
  const lineage = new Lineage();
  for (const uid of ['a', 'b']) lineage.saw('claims', generated(uid));
  expect(replacements(lineage, generated('b'))).toEqual([]);
});
