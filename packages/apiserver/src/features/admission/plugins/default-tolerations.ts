import { controllerOf, type Pod, ReplicaSets } from '@coracle/api';
import { type FlagValues, flag, flagTypes, optionalFlag } from '@coracle/component';
import type { Plugin, Write } from '../chain/plugin.ts';

const { integer } = flagTypes;

export const tolerationFlags = {
  defaultNotReadyTolerationSeconds: flag(integer, '300', 'how long a pod stays on a node that is not ready'),
  defaultUnreachableTolerationSeconds: flag(integer, '300', 'how long a pod stays on a node that is unreachable'),
  replicaTolerationSeconds: optionalFlag(integer, "both times for a ReplicaSet's pods that hold no claim"),
};
export type TolerationFlags = FlagValues<typeof tolerationFlags>;

/** Nothing is lost with such a pod: its ReplicaSet makes another, and no claim ties that one to the failed node. */
function isReplaceable(pod: Pod): boolean {
  const owner = controllerOf(pod);
  const holdsClaim = pod.spec.volumes?.some((volume) => volume.persistentVolumeClaim || volume.ephemeral);
  return owner?.apiVersion === ReplicaSets.apiVersion && owner.kind === ReplicaSets.kind && !holdsClaim;
}

/** Writes on a pod how long it stays on a failed node, unless it says so itself. Eviction goes by that alone. */
export function defaultTolerationSeconds(flags: TolerationFlags): Plugin<Write<Pod>> {
  const defaults = Object.entries({
    'node.kubernetes.io/not-ready': flags.defaultNotReadyTolerationSeconds,
    'node.kubernetes.io/unreachable': flags.defaultUnreachableTolerationSeconds,
  });
  return {
    name: 'DefaultTolerationSeconds',
    targets: ['CREATE pods', 'UPDATE pods'],
    mutate({ object: pod }) {
      const present = pod.spec.tolerations ?? [];
      const isCovered = (taint: string) =>
        present.some(({ key, effect }) => (!key || key === taint) && (!effect || effect === 'NoExecute'));
      const missing = defaults.filter(([taint]) => !isCovered(taint));
      if (missing.length === 0) return;
      const asReplica = isReplaceable(pod) ? flags.replicaTolerationSeconds : undefined;
      const added = missing.map(([key, seconds]) => ({
        key,
        operator: 'Exists',
        effect: 'NoExecute',
        tolerationSeconds: asReplica ?? seconds,
      }));
      pod.spec.tolerations = [...present, ...added];
      return ['spec.tolerations'];
    },
  };
}
