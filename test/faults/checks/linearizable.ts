// etcd's own order of an object's writes is known, so no search is needed: each operation must fit a place in it.
import { ConfigMaps } from '@coracle/api';
import { type Commit, groupBy, type History, isA, isRegister, type Operation } from '../history.ts';

/** A register between two writes. It has a version while it exists. */
interface Content {
  version?: number;
  value?: string;
}

export function checkLinearizable({ commits, operations }: History): string[] {
  const commitsOf = groupBy(commits.filter(isRegister), ({ path }) => path);
  return [...groupBy(operations, ({ path }) => path)].flatMap(([path, ofRegister]) => {
    const contents = [{}, ...(commitsOf.get(path) ?? []).map(contentOf)];
    const faults = [checkWrites, checkDeletions, checkOrder].flatMap((check) => [...check(contents, ofRegister)]);
    return faults.map((fault) => `${path}: ${fault}`);
  });
}

function contentOf({ object, version }: Commit): Content {
  return isA(ConfigMaps, object) ? { version, value: object.data?.value } : {};
}

const describe = ({ request, outcome, began }: Operation) =>
  `${JSON.stringify(request)} at ${Math.round(began)} ms, answered ${JSON.stringify(outcome)},`;

const mayHaveWritten = ({ outcome }: Operation) => outcome.is === 'done' || outcome.is === 'unknown';

function* checkWrites(contents: readonly Content[], operations: readonly Operation[]): Iterable<string> {
  const places = groupBy([...contents.keys()], (place) => contents[place]?.value);
  for (const operation of operations) {
    const { request, outcome } = operation;
    if (!('value' in request)) continue;
    const [place, again] = places.get(request.value) ?? [];
    const replaced = place === undefined ? undefined : contents[place - 1];
    const write = describe(operation);
    if (again) yield `${write} was applied twice`;
    if (outcome.is === 'done' && !replaced) yield `${write} is lost`;
    if (!replaced) continue;
    if (!mayHaveWritten(operation)) yield `${write} was stored all the same`;
    if (!mayReplace(operation, replaced)) yield `${write} overwrote version ${replaced.version}`;
  }
}

function* checkDeletions(contents: readonly Content[], operations: readonly Operation[]): Iterable<string> {
  const deletable = new Set(
    operations.filter(mayHaveWritten).flatMap(({ request }) => (request.verb === 'delete' ? request.expected : [])),
  );
  for (const [place, { version }] of contents.entries()) {
    const isDeleted = version !== undefined && place + 1 < contents.length && !contents[place + 1]?.version;
    if (isDeleted && !deletable.has(version)) yield `version ${version} was deleted, and no delete of it was accepted`;
  }
}

function mayReplace({ request }: Operation, { version }: Content): boolean {
  if ('expected' in request) return version === request.expected;
  return request.verb === 'create' ? version === undefined : version !== undefined;
}

/** Whether the answer is true of the register at `place`. For a write, that is the place which it made. */
function fits(operation: Operation, contents: readonly Content[], place: number): boolean {
  const { request, outcome } = operation;
  const { version, value } = contents[place] ?? {};
  switch (outcome.is) {
    case 'absent':
      return version === undefined;
    case 'exists':
      return version !== undefined;
    case 'conflict':
      return 'expected' in request ? version !== request.expected : true;
    case 'done':
      if (request.verb === 'delete') return version === undefined && contents[place - 1]?.version === request.expected;
      return version === outcome.version && value === outcome.value;
    default:
      return false;
  }
}

/** The earliest moment at which each place can have been reached: when the last write that it needs was sent. */
function earliestTimes(contents: readonly Content[], operations: readonly Operation[]): number[] {
  const senders = groupBy(operations.filter(mayHaveWritten), ({ request }) =>
    request.verb === 'delete' ? request.expected : 'value' in request && request.value,
  );
  let earliest = 0;
  return contents.map(({ value }, place) => {
    const sent = senders.get(value ?? contents[place - 1]?.version ?? '')?.map(({ began }) => began) ?? [0];
    earliest = Math.max(earliest, Math.min(...sent));
    return earliest;
  });
}

/**
 * Gives each answered operation the first place that fits it and is not before that of an operation which had ended
 * when it began. Taking the first leaves the most room for the rest, so a failure here means that no order exists.
 */
function* checkOrder(contents: readonly Content[], operations: readonly Operation[]): Iterable<string> {
  const earliest = earliestTimes(contents, operations);
  const answered = operations.filter(({ outcome }) => outcome.is !== 'failed' && outcome.is !== 'unknown');
  const written = new Set<number>();
  let underWay: { ended: number; place: number }[] = [];
  let floor = 0;
  for (const operation of answered.toSorted((one, other) => one.began - other.began)) {
    const { request, outcome, began, ended } = operation;
    floor = Math.max(floor, ...underWay.filter((each) => each.ended < began).map(({ place }) => place));
    underWay = underWay.filter((each) => each.ended >= began);

    const writes = request.verb !== 'read' && outcome.is === 'done';
    let place = writes ? floor + 1 : floor;
    while (place < contents.length && !fits(operation, contents, place)) place++;
    if ((earliest[place] ?? Infinity) > ended || (writes && written.has(place))) {
      yield `${describe(operation)} fits nowhere from ${JSON.stringify(contents[floor])}, which had been seen by then`;
      continue;
    }
    if (writes) written.add(place);
    underWay.push({ ended, place });
  }
}
