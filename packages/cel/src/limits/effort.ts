// Lets synchronous work be given up part of the way through. The work reports as it goes, and a supervisor stops it
// by throwing. Without a supervisor, a report does nothing.

/** A unit is about one step of a CEL expression, or ten characters. */
const UNITS_BETWEEN_LOOKS = 64;

/** Gives the reason to stop, if there is one. `nextStep` is the most units that the work may take before it asks again. */
export type Supervisor = (nextStep: number) => Error | undefined;

let supervisor: Supervisor | undefined;
let reasonToStop: Error | undefined;
let unitsUntilLook = 0;

/** Comes before a step that may take this many units. */
export function exert(units: number): void {
  unitsUntilLook -= units;
  // Written so that a count which is not a number cannot switch the supervisor off.
  if (!(unitsUntilLook > 0)) checkpoint(units);
}

/** Comes between steps that each take, at worst, one pass over an object. */
export function checkpoint(nextStep = 0): void {
  reasonToStop ??= supervisor?.(nextStep);
  unitsUntilLook = reasonToStop ? 0 : UNITS_BETWEEN_LOOKS;
  if (reasonToStop) throw reasonToStop;
}

/** Throws the supervisor's reason even if the work caught it, as CEL's `||` does. */
export function supervised<T>(by: Supervisor, work: () => T): T {
  supervisor = by;
  try {
    const result = work();
    if (reasonToStop) throw reasonToStop;
    return result;
  } catch (error) {
    throw reasonToStop ?? error;
  } finally {
    supervisor = reasonToStop = undefined;
  }
}
