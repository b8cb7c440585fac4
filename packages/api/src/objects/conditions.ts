import { timestamp } from '../values/time.ts';

interface AnyCondition {
  type: string;
  status: string;
  lastTransitionTime?: string;
}

/** The condition of this type, such as `Ready`. */
export function findCondition<C extends AnyCondition>(
  conditions: readonly C[] | undefined,
  type: string,
): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}

/** False also if the condition is missing or `Unknown`. */
export function isConditionTrue(conditions: readonly AnyCondition[] | undefined, type: string): boolean {
  return findCondition(conditions, type)?.status === 'True';
}

/** The list with `next` in place of its type. `lastTransitionTime` moves only when the status does. */
export function setCondition<C extends AnyCondition>(
  conditions: readonly C[] | undefined,
  next: Omit<C, 'lastTransitionTime'>,
  now: number = Date.now(),
): C[] {
  const previous = findCondition(conditions, next.type);
  const since = previous?.status === next.status ? previous.lastTransitionTime : undefined;
  // The compiler cannot see that this puts back the one field that Omit took.
  const condition = { ...next, lastTransitionTime: since ?? timestamp(now) } as C;
  const others = conditions ?? [];
  return previous ? others.map((each) => (each === previous ? condition : each)) : [...others, condition];
}
