import { expect, test } from 'vitest';
import { formatBehaviours, parseBehaviours, parsePodRules } from './simulation.ts';

test('behaviours are read with any spacing, and written so that they read back', () => {
  const behaviours = [
    { exitCode: 0, afterMs: 90_000, times: 2 },
    { container: 'proxy', unready: true, slowStartMs: 500 },
    { container: 'exempt' },
  ];
  expect(parseBehaviours(' exit=0,after=1m30s times=2 ;\nproxy : unready, slow-start=0.5s; exempt:;')).toEqual(
    behaviours,
  );
  expect(parseBehaviours(formatBehaviours(behaviours))).toEqual(behaviours);
  expect(formatBehaviours([{ unready: false }])).toBe('');
});

test.for([
  ['crash', '"crash" is not one of exit, oom'],
  ['exit', 'exit needs a value'],
  ['exit=256', 'from 0 to 255'],
  ['oom=true', 'oom takes no value'],
  ['slow-start=5', 'not a duration'],
  ['exit=1, exit=2', 'twice'],
  ['exit=1, oom', 'exclude each other'],
  ['unready, times=1', 'need exit or oom'],
  ['oom; unready', 'the same containers'],
])('%s is refused', ([text = '', reason]) => {
  expect(() => parseBehaviours(text)).toThrow(reason);
});

test('a misspelt field of a behaviour or a rule is refused', () => {
  expect(() => formatBehaviours([{ exit: 1 } as object])).toThrow('exit is not one of container, exitCode');
  expect(() => parsePodRules('[{"labels": "a=b", "simulate": "oom"}]')).toThrow('may have "namespace"');
});
