import { expect, test } from 'vitest';
import { validation } from '../../../apiserver/src/features/custom-resources/schema/validation.ts';
import { compile, fromJson, types } from '../engine.ts';
import { Budget } from './budget.ts';
import { type Supervisor, supervised } from './effort.ts';

const stopped = new Error('stopped');
const refusingLargeSteps: Supervisor = (nextStep) => (nextStep > 50_000 ? stopped : undefined);

const object = fromJson({ short: 'a'.repeat(30_000), long: 'a'.repeat(1_000_000) });

test.each([
  "object.short.findAll('a*b|a+').size() > 0",
  "object.short.matches('a[ab]{100}c')",
  "'a'.matches('(?i)' + '[B-\\\\x{1e942}]{2}[C-\\\\x{1e942}]')",
  "object.long.split('').size() > 0",
  'object.long.lastIndexOf(object.short) > 0',
  'object.long.lowerAscii() != object.short',
])('%s announces its long step, and `||` cannot swallow the refusal', (expression) => {
  const program = compile(`(${expression}) || true`, { object: types.DYN });
  expect(() => supervised(refusingLargeSteps, () => program.evaluate(() => object, new Budget()))).toThrow(stopped);
  expect(program.evaluate(() => object, new Budget())).toBe(true);
});

test('a schema check that is stopped gives no verdict, wherever that happens', async () => {
  const items = { type: 'string', pattern: '^a', 'x-kubernetes-validations': [{ rule: "self != 'ab'" }] };
  const input = { value: { list: ['a', 'b', 'ab'] } };
  const validate = await validation.prepare({ type: 'object', properties: { list: { type: 'array', items } } });
  const deny = () => ({ allowed: false });
  let stops = 0;
  for (; ; stops++) {
    let looks = 0;
    const stopping: Supervisor = () => (looks++ === stops ? stopped : undefined);
    try {
      const { errors } = supervised(stopping, () => validate(input, deny));
      expect(errors.map(({ field }) => field)).toEqual(['list[1]', 'list[2]']);
      break;
    } catch (error) {
      if (error !== stopped) throw error;
    }
  }
  expect(stops).toBeGreaterThan(5);
});
