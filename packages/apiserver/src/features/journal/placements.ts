import { badRequest, isPlainObject, type Placement } from '@coracle/api';
import { Latest } from './latest.ts';
import type { Reader } from './reader.ts';

const MAX_CHOICE = 2048;
const MAX_REFUSAL = 16_384;

/** The scheduler's latest decisions, as JSON by the pod's uid. A flood of choices cannot push out a refusal. */
export class Placements {
  readonly #choices = new Latest<string>(2048);
  readonly #refusals = new Latest<string>(512);

  /** Takes a PlacementList. One that is too long is left out. */
  addAll(list: unknown): void {
    const items = isPlainObject(list) ? list.items : undefined;
    if (!Array.isArray(items) || !items.every(isPlacement)) {
      throw badRequest(
        'expected a PlacementList whose items have namespace, name, uid, nodeCount, ranking and refused',
      );
    }
    for (const placement of items) {
      const json = JSON.stringify(placement);
      this.#choices.delete(placement.uid);
      this.#refusals.delete(placement.uid);
      const isChoice = placement.ranking.length > 0;
      if (json.length > (isChoice ? MAX_CHOICE : MAX_REFUSAL)) continue;
      (isChoice ? this.#choices : this.#refusals).set(placement.uid, json);
    }
  }

  /** Only a reader of nodes learns of other nodes than the chosen one. */
  get(uid: string, reader: Reader): Placement | undefined {
    const json = this.#choices.get(uid) ?? this.#refusals.get(uid);
    const placement: Placement | undefined = json && JSON.parse(json);
    if (!placement || !reader.mayRead('pods', placement.namespace, placement.name)) return undefined;
    return reader.mayRead('nodes', '')
      ? placement
      : { ...placement, ranking: placement.ranking.slice(0, 1), refused: [] };
  }
}

type Fields = Record<string, unknown>;
const isText = (value: unknown) => typeof value === 'string';
const isNumber = (value: unknown) => typeof value === 'number';
const isMapOf = (value: unknown, test: (item: unknown) => boolean) =>
  isPlainObject(value) && Object.values(value).every(test);
const isListOf = (value: unknown, test: (item: Fields) => boolean) =>
  Array.isArray(value) && value.every((item) => isPlainObject(item) && test(item));
const isVerdict = ({ plugin, reason, figures = {} }: Fields) =>
  isText(plugin) && isText(reason) && isMapOf(figures, isText);

function isPlacement(value: unknown): value is Placement {
  return (
    isPlainObject(value) &&
    [value.namespace, value.name, value.uid].every(isText) &&
    isNumber(value.nodeCount) &&
    isListOf(
      value.ranking,
      ({ node, total, scores }) => isText(node) && isNumber(total) && isMapOf(scores, isNumber),
    ) &&
    isListOf(value.refused, ({ node, verdicts }) => isText(node) && isListOf(verdicts, isVerdict)) &&
    (value.podVerdict === undefined || isListOf([value.podVerdict], isVerdict))
  );
}
