// No silence proves that an operator has finished: it may sit out a back-off. So the test is quick to believe a state
// that is right, and slow to believe one that is wrong. A correct operator is tested fast, and is never accused in haste.

/** A request that the operator is expected to make, and has not made yet. */
export type Debt = 'first request' | 'watch' | 'poll' | 'retry' | 'nameless create';

export interface Situation {
  /** How the cluster looks. In an undisturbed run there is nothing yet to hold it against. */
  state: 'right' | 'wrong' | 'unknown';
  debts: ReadonlySet<Debt>;
  /** The last write changed only a time, so it may be one of an endless row. */
  isTicking: boolean;
  /** It was started again in this step. */
  hasRestarted: boolean;
  /** The verdict of this run will stand. */
  isFinal: boolean;
}

/** What the user has said, and what the runs so far have shown. */
export interface Pace {
  quietMs: number;
  patienceMs: number;
  /** The longest silences before a write, in undisturbed runs: see `Silence`. */
  reactionMs: number;
  lullMs: number;
  /** The longest silence before a write in any run. */
  recoveryMs: number;
  /** The longest wait has been tried, and the operator stayed silent through it. */
  isBackOffRuledOut: boolean;
}

const MOMENT_MS = 100;
/** client-go looks ten times a second whether its caches are full, and a manager waits for several in turn. */
const WARM_UP_MS = 400;
const MARGIN = 1.5;
/** By default 30 s. */
const POLL_FACTOR = 3;
/** By default 70 s. Kopf tries a failed handler again after 60 s, and client-go a watch after as long at most. */
const BACK_OFF_FACTOR = 7;

/** Long enough for an operator that is going to react to have begun. */
export const briefMs = ({ reactionMs }: Pace): number => MOMENT_MS + MARGIN * reactionMs;

export const quietMs = ({ quietMs, lullMs }: Pace): number => Math.max(quietMs, MARGIN * lullMs);

export function mayBeBackingOff({ state, debts, isFinal }: Situation): boolean {
  return state === 'wrong' && isFinal && (debts.has('retry') || debts.has('watch'));
}

/** For how long the operator must stay silent to be at rest. */
export function silenceNeededMs(situation: Situation, pace: Pace): number {
  const { state, debts, isTicking, hasRestarted, isFinal } = situation;
  const demands: [boolean, number][] = [
    [true, briefMs(pace)],
    [hasRestarted, briefMs(pace) + WARM_UP_MS],
    [state !== 'right' || isTicking || debts.has('retry'), quietMs(pace)],
    [state === 'wrong', MARGIN * pace.recoveryMs],
    [state === 'wrong' && isFinal, pace.patienceMs],
    [debts.has('first request') || debts.has('watch'), pace.patienceMs],
    // Unlike other writes, this one does harm if it is repeated, however right the state is until then.
    [debts.has('nameless create'), pace.patienceMs],
    [debts.has('poll'), POLL_FACTOR * pace.patienceMs],
    [mayBeBackingOff(situation) && !pace.isBackOffRuledOut, BACK_OFF_FACTOR * pace.patienceMs],
  ];
  return Math.max(...demands.map(([applies, milliseconds]) => (applies ? milliseconds : 0)));
}
