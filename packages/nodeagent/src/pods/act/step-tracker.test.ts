import { expect, test } from 'vitest';
import { ContainerError } from '../../model/pod.ts';
import type { Step } from '../decide/plan.ts';
import { StepTracker } from './step-tracker.ts';

const step = { action: 'start', key: 'start/main' } as Step;

/** When a pull that fails at the time 1 may be tried again. */
async function failPull(steps: StepTracker, meanwhile = () => {}) {
  const pull = Promise.reject(new ContainerError('ErrImagePull', 'not found'));
  steps.begin(step, pull);
  meanwhile();
  await pull.catch(() => {});
  steps.collect(1);
  return steps.failures.get(step.key)?.retryAt;
}

test('a pull does not back off if its cause may have been mended while it ran, but the next one does', async () => {
  const steps = new StepTracker(() => {});
  expect(await failPull(steps, () => steps.retryNow(['start/other']))).toBe(10_001);
  expect(await failPull(steps, () => steps.retryNow([step.key]))).toBe(0);
  expect(await failPull(steps)).toBe(40_001);
  expect(await failPull(steps, () => steps.startAfresh())).toBe(0);
  expect(await failPull(steps)).toBe(20_001);
});
