import { groupBy } from '../../observe/facts.ts';
import type { Lane, MapBox, MapLink } from '../protocol.ts';

export interface Graph {
  boxes: ReadonlyMap<string, MapBox>;
  links: readonly MapLink[];
}

const MAX_IN_COLUMN = 10;
const { compare } = new Intl.Collator('en', { numeric: true });

/**
 * Splits a map into the parts that hang together, the broken ones first. What is mounted is drawn again in each, or
 * one shared Secret would make a single tangle of them all.
 */
export function toLanes({ boxes, links }: Graph, isWanted: (boxes: MapBox[]) => boolean): Lane[] {
  const outgoing = groupBy(links, ({ from }) => from);
  const incoming = groupBy(links, ({ to }) => to);
  const placed = new Set<string>();
  const lanes: Lane[] = [];
  for (const start of [...boxes.values()].sort((a, b) => compare(a.id, b.id))) {
    if (placed.has(start.id) || start.column === 'Mounts') continue;
    // A Set's loop also visits what is added during it.
    const members = new Set([start.id]);
    for (const id of members) {
      if (boxes.get(id)?.column === 'Mounts') continue;
      placed.add(id);
      for (const { to } of outgoing.get(id) ?? []) members.add(to);
      for (const { from } of incoming.get(id) ?? []) members.add(from);
    }
    const own = [...members].flatMap((id) => boxes.get(id) ?? []);
    if (isWanted(own))
      lanes.push(
        trim(
          start.id,
          own,
          own.flatMap(({ id }) => outgoing.get(id) ?? []),
        ),
      );
  }
  const isBroken = (lane: Lane) =>
    lane.links.some(({ fault }) => fault) || lane.boxes.some(({ state }) => state === 'stuck');
  return [...lanes.filter(isBroken), ...lanes.filter((lane) => !isBroken(lane))];
}

/** Where a column is too long, what is broken stays. */
function trim(id: string, all: readonly MapBox[], links: readonly MapLink[]): Lane {
  const atFault = new Set(links.flatMap(({ from, to, fault }) => (fault ? [from, to] : [])));
  const isBroken = (box: MapBox) => Number(atFault.has(box.id) || box.state === 'stuck');
  const boxes = [...groupBy(all, ({ column }) => column).values()].flatMap((column) =>
    column
      .sort((a, b) => isBroken(b) - isBroken(a))
      .slice(0, MAX_IN_COLUMN)
      .sort((a, b) => compare(a.id, b.id)),
  );
  const kept = new Set(boxes.map((box) => box.id));
  return {
    id,
    boxes,
    links: links.filter(({ from, to }) => kept.has(from) && kept.has(to)),
    moreBoxes: all.length - boxes.length,
  };
}
