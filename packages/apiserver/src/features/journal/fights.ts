// Two writers that keep undoing each other, such as an autoscaler and a tool that applies `replicas` again and again.
import { equalJson } from '@coracle/api';
import { isComponent } from './chain.ts';
import type { Difference } from './fields.ts';
import type { Recorded } from './history.ts';

export interface Edit {
  change: Recorded;
  fields: readonly Difference[];
}

export interface Fight {
  /** Empty if one creates the object and the other deletes it. */
  path: string;
  /** The latest change of each side. */
  sides: [Recorded, Recorded];
  /** How often one put back what the other had just replaced. */
  undone: number;
}

/** Once may be a correction, and twice in a row a change of mind. */
const LEAST_UNDONE = 2;
const LEAST_TURNS = 4;

interface Turn extends Difference {
  change: Recorded;
}

/** `edits` are those of one object, oldest first. A fight that a third writer has ended is not reported. */
export function findFights(edits: readonly Edit[]): Fight[] {
  const turnsByPath = new Map<string, Turn[]>();
  for (const { change, fields } of edits) {
    for (const field of change.type === 'MODIFIED' ? fields : [existenceAfter(change)]) {
      const turns = turnsByPath.get(field.path) ?? [];
      turnsByPath.set(field.path, turns);
      const last = turns.at(-1);
      // An autoscaler may take several steps before it is undone.
      if (last && isSameWriter(last.change, change)) turns[turns.length - 1] = { ...field, from: last.from, change };
      else turns.push({ ...field, change });
    }
  }
  return [...turnsByPath.values()].flatMap((turns) => fightIn(turns) ?? []);
}

const existenceAfter = ({ type }: Recorded): Difference => ({ path: '', from: type !== 'ADDED', to: type === 'ADDED' });

/** One user may run several programs. Only the API server that took a request knows which one sent it. */
const isSameWriter = (a: Recorded, b: Recorded) =>
  a.origin.writer === b.origin.writer && (!a.manager || !b.manager || a.manager === b.manager);

function fightIn(turns: readonly Turn[]): Fight | undefined {
  const [a, b] = turns.slice(-2);
  // A node and its controller hand a condition back and forth by design.
  if (!a || !b || (isComponent(a.change.origin.writer) && isComponent(b.change.origin.writer))) return undefined;
  const outsider = turns.findLastIndex(({ change }) => ![a, b].some((side) => isSameWriter(side.change, change)));
  const theirs = turns.slice(outsider + 1);
  const undone = theirs.slice(1).filter((turn, index) => equalJson(turn.to, theirs[index]?.from)).length;
  if (theirs.length < LEAST_TURNS || undone < LEAST_UNDONE) return undefined;
  return { path: a.path, sides: [a.change, b.change], undone };
}
