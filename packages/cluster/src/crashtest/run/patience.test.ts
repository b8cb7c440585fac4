import { expect, test } from 'vitest';
import { type Debt, type Situation, silenceNeededMs } from './patience.ts';

const usual = { quietMs: 2000, patienceMs: 10_000, reactionMs: 0, lullMs: 0, recoveryMs: 0, isBackOffRuledOut: false };

function needed(state: Situation['state'], { debts = [] as Debt[], isFinal = false, isTicking = false, ...pace } = {}) {
  return silenceNeededMs(
    { state, debts: new Set(debts), isFinal, isTicking, hasRestarted: false },
    { ...usual, ...pace },
  );
}

test('a right state is believed at once, and a wrong one is final only after the whole patience', () => {
  expect([needed('right'), needed('wrong'), needed('wrong', { isFinal: true })]).toEqual([100, 2000, 10_000]);
});

test('a right state is not believed while the operator is not up, has not polled, or may retry', () => {
  const debts = ['first request', 'watch', 'poll', 'retry'] as const;
  expect(debts.map((debt) => needed('right', { debts: [debt] }))).toEqual([10_000, 10_000, 30_000, 2000]);
});

test('a create with a generated name is given the whole patience to be repeated', () => {
  expect(needed('right', { debts: ['retry', 'nameless create'] })).toBe(10_000);
});

test('an operator that has not retried gets more than a minute, until it has once let that pass', () => {
  expect(needed('wrong', { debts: ['retry'], isFinal: true })).toBe(70_000);
  expect(needed('wrong', { debts: ['retry'], isFinal: true, isBackOffRuledOut: true })).toBe(10_000);
});

test('an operator that has been seen to take its time is given more', () => {
  expect(needed('right', { reactionMs: 1000 })).toBe(1600);
  expect(needed('unknown', { lullMs: 4000 })).toBe(6000);
  expect(needed('wrong', { recoveryMs: 60_000 })).toBe(90_000);
});
