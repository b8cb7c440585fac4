import { expect, test } from 'vitest';
import { Variables } from './variables.ts';

function variables(values = { A: '1' }) {
  const made = new Variables();
  for (const [name, value] of Object.entries(values)) made.set(name, value);
  return made;
}

test.each([
  ['$(A)-$(B)', '1-$(B)'],
  ['$$(A) $$$(A)', '$(A) $1'],
  ['$A $(A', '$A $(A'],
  ['$(A) $( $$ $', '1 $( $ $'],
  ['$($(A)) $()', '$($(A)) $()'],
])('%s expands to %s', (text, expanded) => {
  expect(variables().expand(text)).toBe(expanded);
});

test('a value is not expanded a second time', () => {
  expect(variables({ A: '$(B) $$ $&', B: '2' }).expand('$(A)')).toBe('$(B) $$ $&');
});

test('a megabyte of references that never close stays as it is', () => {
  const text = `$(A)${'$('.repeat(500_000)}`;
  expect(variables().expand(text)).toBe(text.replace('$(A)', '1'));
});

test('variables that double each other are refused once they pass 2 MiB', () => {
  const doubling = variables({ V0: 'x' });
  const define = (n) => doubling.setExpanded(`V${n}`, `$(V${n - 1})$(V${n - 1})`);
  for (let n = 1; n < 20; n++) define(n);
  expect(() => define(20)).toThrow('more than 2 MiB');
});

test('the command draws on the same allowance, counted in bytes', () => {
  const large = variables({ A: 'é'.repeat(400_000) });
  expect(large.expand('$(A)')).toHaveLength(400_000);
  expect(() => large.expand('$(A)')).toThrow('more than 2 MiB');
});

test('empty and undefined variables are missing, and escaped ones are not named', () => {
  expect(variables({ A: '1', B: '' }).missingIn('$(A)/$(B)/$(C)/$$(D)')).toEqual(['B', 'C']);
});
