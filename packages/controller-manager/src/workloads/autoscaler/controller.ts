import { equalJson, HorizontalPodAutoscalers, objectKey, Pods } from '@coracle/api';
import { onChange } from '@coracle/client';
import { catalogOf } from '../../framework/catalog.ts';
import type { Context, Reconciler } from '../../framework/context.ts';
import { afterSync, reconcileWoken, writeStatus } from '../../framework/reconciling.ts';
import type { ScalingHistory } from './behavior.ts';
import { Round } from './round.ts';

/** Metrics cannot be watched, so this one controller works on a timer, one for each autoscaler. */
export function autoscalerController(context: Context): Reconciler {
  const autoscalers = context.informers.of(HorizontalPodAutoscalers);
  const pods = context.informers.of(Pods);
  /** By uid. A restart loses it, and then each stabilization window starts again from the present size. */
  const histories = new Map<string, ScalingHistory>();
  // The figures in the status change all the time, and must not wake it.
  const onSpec = onChange(autoscalers, ({ type, object, previous }) => {
    if (type === 'deleted') histories.delete(object.metadata.uid);
    return equalJson(object.spec, previous?.spec) ? [] : [objectKey(object.metadata)];
  });

  return reconcileWoken(
    autoscalers,
    [onSpec, afterSync(pods), afterSync(context.shared(catalogOf))],
    async (autoscaler, turn) => {
      turn.requeueAfter(context.settings.horizontalPodAutoscalerSyncPeriod);
      const { uid } = autoscaler.metadata;
      const round = new Round(context, turn.client, autoscaler);
      const history = await round.run(histories.get(uid));
      if (history && autoscalers.get(autoscaler.metadata)?.metadata.uid === uid) histories.set(uid, history);
      await writeStatus(turn, autoscalers, autoscaler, round.status);
    },
  );
}
