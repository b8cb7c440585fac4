export interface Pairing<A, B> {
  pairs: [A, B][];
  /** What found no partner. */
  missing: A[];
  extra: B[];
}

export interface Likeness<A, B> {
  /** Such two are partners whatever else differs, as are objects of one name. */
  isSame(expected: A, found: B): boolean;
  /** Decides among the rest. Infinity keeps two apart. */
  distance(expected: A, found: B): number;
}

/** Gives each expected thing the found thing that is most like it. Order plays no part. */
export function pair<A, B>(expected: readonly A[], found: readonly B[], likeness: Likeness<A, B>): Pairing<A, B> {
  const [missing, extra] = [new Set(expected.entries()), new Set(found.entries())];
  const pairs: [A, B][] = [];
  function join(a: [number, A], b: [number, B]): void {
    if (!missing.has(a) || !extra.has(b)) return;
    missing.delete(a);
    extra.delete(b);
    pairs.push([a[1], b[1]]);
  }

  for (const a of missing) {
    const same = [...extra].find((b) => likeness.isSame(a[1], b[1]));
    if (same) join(a, same);
  }
  const candidates = [...missing]
    .flatMap((a) => [...extra].map((b) => ({ a, b, distance: likeness.distance(a[1], b[1]) })))
    .filter(({ distance }) => Number.isFinite(distance))
    .sort((one, other) => one.distance - other.distance);
  for (const { a, b } of candidates) join(a, b);

  return { pairs, missing: [...missing].map(([, each]) => each), extra: [...extra].map(([, each]) => each) };
}
