import {
  DEFAULT_INGRESS_CLASS,
  INGRESS_CLASS,
  INGRESS_CONTROLLER,
  IngressClasses,
  isBuiltInClass,
  isDefaultIngressClass,
} from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context, Reconciler } from '../framework/context.ts';
import { atStart } from '../framework/reconciling.ts';

/** Tells a class that made way from one that its user did not want as the default. */
const STEPPED_ASIDE = 'coracle.dev/stepped-aside';

const annotationsFor = (hasRival: boolean) => ({
  [DEFAULT_INGRESS_CLASS]: `${!hasRival}`,
  ...(hasRival && { [STEPPED_ASIDE]: 'true' }),
});

/** Creates the IngressClass `coracle` on start if it is missing. It is the default for as long as no other class is. */
export function ingressClassController({ informers }: Context): Reconciler {
  const classes = informers.of(IngressClasses);
  let wasInstalled = false;
  return {
    triggers: [onChange(classes, () => [INGRESS_CLASS]), atStart(INGRESS_CLASS)],
    async reconcile(name, { client }) {
      const own = classes.get(name);
      const hasRival = classes.list().some((each) => each !== own && isDefaultIngressClass(each));
      const annotations = annotationsFor(hasRival);
      if (!own && !wasInstalled)
        await client.create(IngressClasses, {
          metadata: { name, annotations },
          spec: { controller: INGRESS_CONTROLLER },
        });
      wasInstalled = true;
      if (!own || !isBuiltInClass(own)) return;

      const mustChange = hasRival ? isDefaultIngressClass(own) : own.metadata.annotations?.[STEPPED_ASIDE];
      if (!mustChange) return;
      const { resourceVersion } = own.metadata;
      await client.patch(IngressClasses, own.metadata, {
        metadata: { resourceVersion, annotations: { [STEPPED_ASIDE]: null, ...annotations } },
      });
    },
  };
}
