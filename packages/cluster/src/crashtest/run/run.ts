import type { Difference } from '../state/compare.ts';
import { Rest } from './rest.ts';
import { perform } from './scenario.ts';
import type { Outcome, Script, Stage, Trouble } from './script.ts';
import { Subject } from './subject.ts';

/** One run: reset the cluster, start the operator, and take the steps until one of them ends badly. */
export async function play(stage: Stage, script: Script): Promise<Outcome> {
  await stage.cluster.reset({ signal: stage.signal, timeoutMs: Number.POSITIVE_INFINITY });
  const subject = new Subject(stage, script);
  const { observer, saboteur } = subject;
  const outcome: Outcome = { observer, states: [], watchedAtStart: [], hasFired: false };
  try {
    for (const [index, step] of script.steps.entries()) {
      observer.beginStep(index, step.title);
      if (step.action === 'start') await subject.start();
      else saboteur.hold();
      observer.sawApplied(await perform(step, stage.cluster));

      const ending = await new Rest(stage, script, subject).reach();
      outcome.hasFired = saboteur.hasFired;
      if ('reason' in ending) return { ...outcome, trouble: ending };
      if (ending.differences.length > 0) return { ...outcome, trouble: troubleAt(index, ending.differences) };
      outcome.states.push(ending.state);
      if (step.action === 'start') outcome.watchedAtStart = [...observer.watched];
    }
    return outcome;
  } finally {
    await subject.stop();
  }
}

function troubleAt(step: number, differences: Difference[]): Trouble {
  return differences.some(({ type }) => type === 'stuck')
    ? { step, type: 'hangs', reason: 'A deletion hangs.', differences }
    : { step, type: 'differs', reason: 'The state differs from that of an undisturbed run.', differences };
}
