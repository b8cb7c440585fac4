import { ANY_OBJECT, type Fault, fits, WRITE_FAULTS, type Write, type WriteFault } from './fault.ts';

/** What the operator did in an undisturbed run. */
export interface Conduct {
  /** Its writes but for heartbeats. `isUpdate` says that the object was there before. */
  writes: readonly (Write & { isUpdate: boolean })[];
  watched: ReadonlySet<string>;
  /** The watched resources of which it got an event while the files were applied or deleted. */
  heardOf: ReadonlySet<string>;
}

/** Every fault that has something to strike in both runs. Those that find the most bugs come first. */
export function planFaults(first: Conduct, second: Conduct): Fault[] {
  const writes = commonWrites(first, second);
  const inBoth = (of: 'watched' | 'heardOf') => [...first[of]].filter((resource) => second[of].has(resource)).sort();
  return [
    ...WRITE_FAULTS.flatMap((type) =>
      // A 409 in answer to a create would say that the object exists, and an operator is right to believe that.
      writes.filter(({ isUpdate }) => isUpdate || type !== 'conflict').map(({ target }) => ({ type, ...target })),
    ),
    ...inBoth('heardOf').map((resource) => ({ type: 'late-events' as const, resource })),
    ...inBoth('watched').map((resource) => ({ type: 'broken-watch' as const, resource })),
  ];
}

function commonWrites(first: Conduct, second: Conduct): { target: Omit<WriteFault, 'type'>; isUpdate: boolean }[] {
  const lastingNames = new Set(second.writes.map(({ object }) => object));
  return first.writes.flatMap(({ step, verb, resource, object, isUpdate }, index) => {
    const description = { step, verb, resource, object: lastingNames.has(object) ? object : ANY_OBJECT };
    const countIn = (writes: readonly Write[]) => writes.filter((write) => fits(write, description)).length;
    const nth = countIn(first.writes.slice(0, index + 1));
    return nth <= countIn(second.writes) ? [{ target: { ...description, nth }, isUpdate }] : [];
  });
}
