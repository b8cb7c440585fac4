import { type Cidr, isDeleting, type KubeObject, objectKey } from '@coracle/api';
import { brokenCopies, type Content } from './copies.ts';
import { contentOf, essenceOf, isBuiltIn } from './essence.ts';
import type { Replacement } from './lineage.ts';
import { pair } from './pair.ts';
import { type Mismatch, mismatches, type Pattern, patternOf, widen } from './pattern.ts';

/** A cluster's objects, by resource. */
export type State = ReadonlyMap<string, readonly KubeObject[]>;

export interface Difference {
  /** `replaced` is an object that was deleted and made again, and `stuck` one whose deletion hangs. */
  type: 'doubled' | 'missing' | 'leaked' | 'different' | 'replaced' | 'stuck';
  /** As `ConfigMap default/site`. */
  object: string;
  fields: Mismatch[];
}

export interface Rules {
  /** The resources and subresources that the files or the operator have written. No others are compared. */
  written: ReadonlySet<string>;
  addresses: Cidr;
  /** Paths, each with or without `KIND:` before it. */
  ignore: readonly string[];
}

interface Found {
  object: KubeObject;
  essence: unknown;
}

/** An object of the first sample, and what all samples of it share. */
interface Expected {
  object: KubeObject;
  pattern: Pattern;
  hasLastingName: boolean;
}

const resourcesIn = (written: Iterable<string>): string[] => [
  ...new Set([...written].map((resource) => resource.replace(/\/.*/, ''))),
];

/** How `state` differs from what the `samples`, which undisturbed runs left at the same step, agree on. */
export function compare(samples: readonly State[], state: State, rules: Rules): Difference[] {
  const differences = resourcesIn(rules.written).flatMap((resource) => {
    const { expected, strays } = learn(samples.map((sample) => objectsOf(sample, resource, rules)));
    return strays.length > 0 ? [] : compareObjects(expected, objectsOf(state, resource, rules), rules);
  });
  return differences.length > 0 ? differences : compareCopies(samples, state, rules);
}

function compareCopies(samples: readonly State[], state: State, rules: Rules): Difference[] {
  const contentsOf = (each: State): Content[] =>
    resourcesIn(rules.written).flatMap((resource) => {
      const withStatus = hasOwnStatus(resource, rules.written);
      return (each.get(resource) ?? []).map((object) => ({ object, content: contentOf(object, { withStatus }) }));
    });
  return brokenCopies(samples.map(contentsOf), contentsOf(state))
    .filter(({ original, copy }) => ![original, copy].some(({ kind, path }) => isIgnored(kind, path, rules.ignore)))
    .map(({ original, copy }) => ({
      type: 'different',
      object: copy.object,
      fields: [{ path: copy.path, expected: `<${original.path} of ${original.object}>`, found: '<another value>' }],
    }));
}

/** The objects that only some of the samples have. While there are any, nothing can be expected of their resource. */
export function straysIn(samples: readonly State[], rules: Rules): string[] {
  return resourcesIn(rules.written)
    .flatMap((resource) => learn(samples.map((sample) => objectsOf(sample, resource, rules))).strays)
    .map(labelOf);
}

/** The replacements that no undisturbed run made. `usual` has the identities of those that one did. */
export function unusualReplacements(
  found: readonly Replacement[],
  usual: readonly string[],
  rules: Rules,
): Difference[] {
  const compared = resourcesIn(rules.written);
  return found
    .filter(({ identity, resource }) => compared.includes(resource) && !usual.includes(identity))
    .filter(({ object }) => !isIgnored(object.kind, 'metadata.uid', rules.ignore))
    .map(({ object }) => ({
      type: 'replaced',
      object: labelOf(object),
      fields: [{ path: 'metadata.uid', expected: '<that of the original>', found: '<a new one>' }],
    }));
}

export function stuckDeletions(state: State, { written }: Pick<Rules, 'written'>): Difference[] {
  return resourcesIn(written).flatMap((resource) => (state.get(resource) ?? []).filter(isDeleting).map(asStuck));
}

const hasOwnStatus = (resource: string, written: Rules['written']) =>
  !isBuiltIn(resource) || written.has(`${resource}/status`);

function objectsOf(state: State, resource: string, { written, addresses }: Rules): Found[] {
  const withStatus = hasOwnStatus(resource, written);
  return (state.get(resource) ?? []).map((object) => ({
    object,
    essence: essenceOf(object, { withStatus, addresses }),
  }));
}

function learn([first = [], ...others]: Found[][]): { expected: Expected[]; strays: KubeObject[] } {
  let expected = first.map(({ object, essence }) => ({ object, pattern: patternOf(essence), hasLastingName: true }));
  for (const sample of others) {
    const { pairs, missing, extra } = pair(expected, sample, { isSame: hasSameName, distance });
    if (missing.length + extra.length > 0)
      return { expected, strays: [...missing, ...extra].map((each) => each.object) };
    expected = pairs.map(([known, found]) => ({
      object: known.object,
      pattern: widen(known.pattern, found.essence),
      hasLastingName: known.hasLastingName && hasSameName(known, found),
    }));
  }
  return { expected, strays: [] };
}

function compareObjects(expected: Expected[], found: Found[], { ignore }: Rules): Difference[] {
  const { pairs, missing, extra } = pair(expected, found, {
    isSame: hasSameName,
    distance: (known, other) => (known.hasLastingName ? Number.POSITIVE_INFINITY : distance(known, other)),
  });
  const changed = pairs.flatMap(([known, { object, essence }]): Difference[] => {
    if (isDeleting(object) && !isDeleting(known.object)) return [asStuck(object)];
    const fields = mismatches(known.pattern, essence).filter(({ path }) => !isIgnored(object.kind, path, ignore));
    const shown = object.kind === 'Secret' ? fields.map(withoutSecrets) : fields;
    return fields.length > 0 ? [{ type: 'different', object: labelOf(object), fields: shown }] : [];
  });
  const surplus = extra.map((each): Difference => {
    if (isDeleting(each.object)) return asStuck(each.object);
    const type = expected.some((known) => isTwin(known, each)) ? 'doubled' : 'leaked';
    return { type, object: labelOf(each.object), fields: [] };
  });
  const absent = missing.map(({ object }): Difference => ({ type: 'missing', object: labelOf(object), fields: [] }));
  return [...surplus, ...absent, ...changed];
}

const labelOf = ({ kind, metadata }: KubeObject) => `${kind} ${objectKey(metadata)}`;
const distance = (known: Expected, found: Found) => mismatches(known.pattern, found.essence).length;
const hasSameName = (known: Expected, found: Found) => labelOf(known.object) === labelOf(found.object);

function isTwin(known: Expected, found: Found): boolean {
  const { generateName } = found.object.metadata;
  if (generateName && generateName === known.object.metadata.generateName) return true;
  return mismatches(known.pattern, found.essence).every(({ path }) => path === 'metadata.name');
}

function asStuck(object: KubeObject): Difference {
  const { finalizers } = object.metadata;
  const fields = finalizers ? [{ path: 'metadata.finalizers', found: finalizers }] : [];
  return { type: 'stuck', object: labelOf(object), fields };
}

function isIgnored(kind: string, path: string, ignore: readonly string[]): boolean {
  const isWithin = (text: string, start: string) =>
    text.startsWith(start) && /^([.[]|$)/.test(text.slice(start.length));
  return ignore.some((start) => isWithin(path, start) || isWithin(`${kind}:${path}`, start));
}

/** An operator may copy a real credential from its environment, and reports end up in the logs of CI. */
function withoutSecrets({ path, expected, found }: Mismatch): Mismatch {
  if (!path.startsWith('data')) return { path, expected, found };
  return { path, expected: expected && '<a secret>', found: found && '<another secret>' };
}
