import { equalJson, getOwn, type Pod, type RuntimeClass, RuntimeClasses } from '@coracle/api';
import type { Store } from '../../storage/store.ts';
import { findFresh, type Plugin, refuse, type Write } from '../plugin.ts';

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
    spec.nodeSelector = { ...spec.nodeSelector, [key]: value };
  }
  for (const toleration of scheduling?.tolerations ?? []) {
    if (spec.tolerations?.some((own) => equalJson(own, toleration))) continue;
    spec.tolerations = [...(spec.tolerations ?? []), { ...toleration }];
  }
  const fields = ['overhead', 'nodeSelector', 'tolerations'] as const;
  return fields.filter((field) => !equalJson(before[field], spec[field])).map((field) => `spec.${field}`);
}
