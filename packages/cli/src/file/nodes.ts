import { LIMITS, type ListedNode, NODE_NAME_PATTERN } from '@coracle/cluster';
import { LABEL, LABEL_KEY, LABEL_VALUE, TAINT, TAINT_EFFECTS } from '../up-values.ts';
import type { Place } from './place.ts';
import {
  converted,
  described,
  either,
  fields,
  list,
  nothing,
  oneOf,
  pairs,
  text,
  wholeNumber,
  word,
} from './shapes.ts';

const KEY_FORM = 'a key such as disk or example.com/disk';
const value = word('at most 63 letters, digits, dashes, dots and underscores', LABEL_VALUE);

const labels = either(
  converted(pairs(either(value, nothing), { expected: KEY_FORM, pattern: LABEL_KEY }), (entries) =>
    entries.map(([key, each = '']) => `${key}=${each}`),
  ),
  list(text('KEY=VALUE', LABEL)),
);

const taint = either(
  text(`KEY[=VALUE]:EFFECT, where EFFECT is one of ${TAINT_EFFECTS.join(', ')}`, TAINT),
  converted(
    fields({ key: text(KEY_FORM, LABEL_KEY), value, effect: oneOf(TAINT_EFFECTS) }, { required: ['key', 'effect'] }),
    (each) => `${each.key}${each.value ? `=${each.value}` : ''}:${each.effect}`,
  ),
);

function withoutRepeats(items: string[], place: Place, identify: (item: string) => string): string[] {
  const identities = items.map(identify);
  const repeat = identities.findIndex((each, index) => identities.indexOf(each) < index);
  if (repeat >= 0) (place.items()[repeat] ?? place).refuse(`${place.path} has ${identities[repeat]} twice.`);
  return items;
}

const advice = new Map([
  ['role', 'Every node runs pods, and the control plane needs none. Write an entry for each worker, with no role.'],
  ['extraMounts', 'Use "mounts" at the top of the file, which holds for every node.'],
  ['extraPortMappings', 'Use "publish" at the top of the file.'],
]);

const node = fields(
  {
    name: described(
      "The node's name. The default is node-N, by its place in the list.",
      word('at most 63 lower-case letters, digits and dashes', NODE_NAME_PATTERN),
    ),
    labels: described(
      "The node's labels.",
      converted(labels, (all, place) => withoutRepeats(all, place, (label) => label.replace(/=.*/, ''))),
    ),
    taints: described(
      "The node's taints.",
      converted(list(taint), (all, place) => withoutRepeats(all, place, (each) => each.replace(/=[^:]*/, ''))),
    ),
  },
  { advice },
);

const nodeList = converted(list(either(node, nothing), LIMITS.nodes), (entries, place): ListedNode[] => {
  const listed = entries.map((entry, index) => ({ name: `node-${index + 1}`, labels: [], taints: [], ...entry }));
  withoutRepeats(
    listed.map(({ name }) => name),
    place,
    (name) => `the name ${name}`,
  );
  return listed;
});

export const nodes = either(wholeNumber(0, LIMITS.nodes), nodeList);
