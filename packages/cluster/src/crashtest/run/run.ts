import { isWriteFault } from '../faults/fault.ts';
import type { Difference } from '../state/compare.ts';
import { Rest } from './rest.ts';
import { perform } from './scenario.ts';
import type { Outcome, Script, Stage, Trouble } from './script.ts';
import { Subject } from './subject.ts';

/** One run: reset the cluster, start the operator, and take the steps until one ends badly or misses its fault. */
export async function play(stage: Stage, script: Script): Promise<Outcome> {
  const reset = stage.cluster.reset({ signal: stage.signal, timeoutMs: Number.POSITIVE_INFINITY });
  // The operator's process can load meanwhile. A run whose verdict will stand takes no such short cut.
  stage.proxy.holdUntil(reset);
  if (script.isFinal) await reset;
  const subject = new Subject(stage, script);
  const { observer, saboteur } = subject;
  const outcome: Outcome = { observer, states: [], replaced: [], watchedAtStart: [], hasFired: false };
  try {
    for (const [index, step] of script.steps.entries()) {
      observer.beginStep(index, step.title, outcome.states.at(-1));
      if (step.action === 'start') await subject.start().finally(() => reset);
      else saboteur.hold();
      observer.sawApplied(await perform(step, stage.cluster));

      const ending = await new Rest(stage, script, subject).reach();
      outcome.hasFired = saboteur.hasFired;
      if ('reason' in ending) return { ...outcome, trouble: ending };
      if (ending.differences.length > 0) return { ...outcome, trouble: troubleAt(index, ending.differences) };
      outcome.states.push(ending.state);
      outcome.replaced.push(observer.lineage.replacementsIn(ending.state).map(({ identity }) => identity));
      if (step.action === 'start') outcome.watchedAtStart = [...observer.watched];
      if (script.fault && isWriteFault(script.fault) && script.fault.step === index && !outcome.hasFired) break;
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
