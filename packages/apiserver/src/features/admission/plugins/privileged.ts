import { fieldError, invalid, isPlainObject, type KubeObject, type PodSpec } from '@coracle/api';
import { type Plugin, type Write, writesTo } from '../chain/plugin.ts';

const WORKLOADS =
  'replicationcontrollers deployments.apps replicasets.apps statefulsets.apps daemonsets.apps jobs.batch';

/** Where a kind has its pod's spec, if that is not `spec.template.spec`. */
const SPEC_PATHS: Record<string, string> = {
  Pod: 'spec',
  PodTemplate: 'template.spec',
  CronJob: 'spec.jobTemplate.spec.template.spec',
};

/** For `--allow-privileged=false`. Kubernetes counts this as validation, so the answer is a 422. */
export const noPrivilegedContainers: Plugin<Write<KubeObject>> = {
  name: 'AllowPrivileged',
  targets: [
    ...writesTo('pods', 'podtemplates', 'cronjobs.batch', ...WORKLOADS.split(' ')),
    'UPDATE pods/ephemeralcontainers',
  ],
  validate({ object, request }) {
    const path = SPEC_PATHS[object.kind] ?? 'spec.template.spec';
    const found = path.split('.').reduce<unknown>((value, key) => (isPlainObject(value) ? value[key] : {}), object);
    // The object has passed its kind's validation.
    const spec = found as PodSpec | undefined;
    const errors = (['containers', 'initContainers', 'ephemeralContainers'] as const).flatMap((list) =>
      (spec?.[list] ?? []).flatMap(({ securityContext }, index) => {
        const field = `${path}.${list}[${index}].securityContext.privileged`;
        return securityContext?.privileged ? [fieldError.forbidden(field, 'disallowed by cluster policy')] : [];
      }),
    );
    const kind = { group: request.attributes.group, kind: object.kind };
    if (errors.length > 0) throw invalid(kind, object.metadata.name, errors);
  },
};
