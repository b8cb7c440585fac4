// What `up` is to do, given what was typed and what the file says. What was typed wins.
import type { ComponentFlags, UpOptions } from '@coracle/cluster';
import type { ComponentFlag } from '../up-values.ts';
import type { ClusterKeys } from './keys.ts';

/** The options of `up`, under the names that the file has for them. */
export type Settings = ClusterKeys;

const nameOf = ({ flag }: ComponentFlag) => flag.split('=')[0];

const given = (typed: Settings): Settings =>
  Object.fromEntries(Object.entries(typed).filter(([, value]) => value !== undefined));

/** The file's settings that no typed option replaces. */
export function stillInForce(written: Settings, typed: Settings): Settings {
  // One flag replaces one flag, so that a wish for a verbose log does not drop the file's encryption.
  const isReplaced = (flag: ComponentFlag) =>
    typed.flags?.some((each) => each.kind === flag.kind && (each.flag === '' || nameOf(each) === nameOf(flag)));
  const kept = Object.entries(written).filter(([key]) => !(key in given(typed)));
  return { ...Object.fromEntries(kept), flags: written.flags?.filter((flag) => !isReplaced(flag)) };
}

/** A typed number takes that many of the file's list, and adds plain nodes if the list is shorter. */
function mergeNodes(written: Settings['nodes'], typed: Settings['nodes']) {
  const count = typeof typed === 'number' ? typed : undefined;
  return { nodes: count, fileNodes: Array.isArray(written) ? written.slice(0, count) : written };
}

function groupFlags(flags: readonly ComponentFlag[]): ComponentFlags {
  const grouped: ComponentFlags = {};
  for (const { kind, flag } of flags) grouped[kind] = [...(grouped[kind] ?? []), ...(flag ? [`--${flag}`] : [])];
  return grouped;
}

/** The parts of the configuration that the file sets. `up` resets one that an earlier file set, and this one does not. */
function settingsOf({ flags = [], nodes, ...rest }: Settings): string[] {
  const listed = Array.isArray(nodes) ? nodes.map(({ name }) => `nodes.${name}`) : [];
  return [...new Set([...Object.keys(rest), ...flags.map(({ kind }) => `flags.${kind}`), ...listed])];
}

export type Merged = Omit<UpOptions, 'mergeInto'> &
  Pick<Settings, 'mergeKubeconfig' | 'images' | 'manifests' | 'timeout'>;

export function mergeSettings(typed: Settings, written?: Settings): Merged {
  const kept = stillInForce(written ?? {}, typed);
  return {
    ...kept,
    ...given(typed),
    // A bare --registry says nothing of the port.
    ...(typed.registry === true && written?.registry && { registry: written.registry }),
    ...mergeNodes(written?.nodes, typed.nodes),
    flags: groupFlags([...(kept.flags ?? []), ...(typed.flags ?? [])]),
    fromFile: written && settingsOf(written),
  };
}
