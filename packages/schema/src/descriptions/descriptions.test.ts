import { schemaTable } from '@coracle/api/schema';
import { expect, test } from 'vitest';
import { descriptionsOf, writtenDescriptions } from './index.ts';

test('every built-in type is described, and so is each of its fields', () => {
  const missing = Object.entries(schemaTable.types).flatMap(([name, type]) => {
    const descriptions = descriptionsOf(name, type);
    return ['_', ...Object.keys(type.fields)].filter((key) => !descriptions[key]).map((key) => `${name}.${key}`);
  });
  expect(missing).toEqual([]);
});

test('nothing is described that does not exist', () => {
  const strays = [...writtenDescriptions].flatMap(([name, { _, ...fields }]) => {
    const type = schemaTable.types[name];
    if (!type) return [name];
    return Object.keys(fields).flatMap((key) => (Object.hasOwn(type.fields, key) ? [] : `${name}.${key}`));
  });
  expect(strays).toEqual([]);
});

test('a description is short, on one line, and ends as a sentence does', () => {
  const texts = [...writtenDescriptions.values()].flatMap((each) => Object.values(each));
  expect(texts.filter((text) => !/^.{1,200}\.$/.test(text))).toEqual([]);
});
