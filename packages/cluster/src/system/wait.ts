import { setTimeout as sleep } from 'node:timers/promises';

/** Whether `condition` came true in time. It is asked often at first, because most waits here are short. */
export async function becomesTrue(
  condition: () => boolean | Promise<boolean>,
  timeoutMs: number,
  firstPauseMs = 15,
): Promise<boolean> {
  const start = performance.now();
  while (!(await condition())) {
    const elapsed = performance.now() - start;
    if (elapsed > timeoutMs) return false;
    await sleep(Math.min(firstPauseMs + elapsed / 50, 250));
  }
  return true;
}

/** Like `Promise.all`, but a failure waits for the rest, so that no work is still going on during the clean-up. */
export async function allFinished(work: readonly Promise<unknown>[]): Promise<void> {
  const failures: unknown[] = [];
  await Promise.all(work.map((task) => task.catch((error) => failures.push(error))));
  if (failures.length > 0) throw failures[0];
}
