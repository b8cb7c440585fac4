import { type FlagType, flagTypes } from '@coracle/component';

/** A list that may not be empty. */
export function atLeastOne<T>(item: FlagType<T>): FlagType<[T, ...T[]]> {
  const list = flagTypes.listOf(item);
  return {
    ...list,
    parse(given) {
      // The item's own parser says what is wrong with nothing.
      const [first = item.parse(given), ...rest] = list.parse(given);
      return [first, ...rest];
    },
  };
}
