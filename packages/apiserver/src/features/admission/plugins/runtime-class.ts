import {
  equalJson,
  getOwn,
  type Pod,
  type RuntimeClass,
  RuntimeClasses,
  stringifyJson,
  type Toleration,
} from '@coracle/api';
import type { Store } from '../../../core/storage/format/store.ts';
import { findFresh, type Plugin, refuse, type Write } from '../chain/plugin.ts';

/** A pod takes on its RuntimeClass's overhead, node selector and tolerations. */
export function runtimeClass(store: Store): Plugin<Write<Pod>> {
  return {
    name: 'RuntimeClass',
    targets: ['CREATE pods'],
    mutate(admission) {
      const { runtimeClassName: name, overhead } = admission.object.spec;
      if (!name && overhead && Object.keys(overhead).length > 0) {
        throw refuse(admission, 'pod rejected: Pod Overhead set without corresponding RuntimeClass defined Overhead');
      }
      if (!name) return;
      return findFresh(store, RuntimeClasses, undefined, name).then((found) => {
        if (!found) throw refuse(admission, `pod rejected: RuntimeClass "${name}" not found`);
        return inherit(admission, found);
      });
    },
  };
}

function identityOf({ key, operator, value, effect, tolerationSeconds }: Toleration): string {
  return stringifyJson([key, operator, value, effect, tolerationSeconds]);
}

function inherit(admission: Write<Pod>, { overhead, scheduling }: RuntimeClass): string[] {
  const { spec } = admission.object;
  const before = { overhead: spec.overhead, nodeSelector: spec.nodeSelector, tolerations: spec.tolerations };
  if (spec.overhead && !equalJson(spec.overhead, overhead?.podFixed)) {
    throw refuse(admission, "pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead");
  }
  if (overhead?.podFixed) spec.overhead = { ...overhead.podFixed };
  for (const [key, value] of Object.entries(scheduling?.nodeSelector ?? {})) {
    const own = getOwn(spec.nodeSelector, key) ?? value;
    if (own !== value) {
      throw refuse(
        admission,
        `conflict: runtimeClass.scheduling.nodeSelector[${key}] = ${value}; pod.spec.nodeSelector[${key}] = ${own}`,
      );
    }
  }
  if (scheduling?.nodeSelector) spec.nodeSelector = { ...spec.nodeSelector, ...scheduling.nodeSelector };
  const held = new Set(spec.tolerations?.map(identityOf));
  const lacking = new Map(scheduling?.tolerations?.map((toleration) => [identityOf(toleration), { ...toleration }]));
  for (const identity of held) lacking.delete(identity);
  if (lacking.size > 0) spec.tolerations = [...(spec.tolerations ?? []), ...lacking.values()];
  const fields = ['overhead', 'nodeSelector', 'tolerations'] as const;
  return fields.filter((field) => !equalJson(before[field], spec[field])).map((field) => `spec.${field}`);
}
