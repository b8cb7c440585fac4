import {
  type Binding,
  Bindings,
  conflict,
  forbidden,
  isDeleting,
  type KubeObject,
  type ObjectMeta,
  type Pod,
  setCondition,
} from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { changedFixedAnnotations, checkAnnotations, dnsSubdomain, validating } from '@coracle/kinds';
import type { ServerContext } from '../../core/request/context.ts';
import type { ApiRequest } from '../../core/request/request.ts';
import { type ActionSubresource, defineVirtualKind, type ServedKind } from '../../core/request/served-kind.ts';

const bindingKind: Kind<Binding> = {
  resource: Bindings,
  validate: validating((binding) => {
    checkAnnotations(binding.at('metadata').at('annotations'));
    binding.at('target').at('kind').oneOf(['Node']);
    binding.at('target').at('name').required().is(dnsSubdomain);
  }),
};

export function bindingSubresource({ objects }: ServerContext): ActionSubresource<Binding> {
  return {
    type: 'action',
    kind: bindingKind,
    async create(binding, request: ApiRequest) {
      const { namespace, name } = request.attributes;
      await objects.amendPod({ namespace, name: name || binding.metadata.name }, (pod) => bind(pod, binding), request);
      return undefined;
    },
  };
}

/** The older way to say the same: a POST to `bindings`. */
export function bindingsKind(context: ServerContext): ServedKind {
  const subresource = bindingSubresource(context);
  async function create(binding: Binding, request: ApiRequest): Promise<KubeObject> {
    await subresource.create(binding, request);
    return binding;
  }
  return defineVirtualKind({ ...bindingKind, virtual: { create } });
}

/** This runs inside a compare-and-swap, which is why no pod is ever bound twice. */
function bind(pod: Pod, binding: Binding): Pod {
  const obstacle = failedPrecondition(pod.metadata, binding.metadata) ?? obstacleTo(pod);
  if (obstacle) throw conflict({ group: '', resource: 'pods/binding' }, pod.metadata.name, obstacle);
  const { annotations } = binding.metadata;
  const conditions = setCondition(pod.status.conditions, { type: 'PodScheduled', status: 'True' });
  return {
    ...pod,
    metadata: annotations ? annotated(pod, annotations) : pod.metadata,
    spec: { ...pod.spec, nodeName: binding.target.name },
    status: { ...pod.status, conditions },
  };
}

/** Admission does not see the pod that a Binding changes. */
function annotated({ metadata }: Pod, added: Record<string, string>): Pod['metadata'] {
  const annotations = { ...metadata.annotations, ...added };
  const [fixed] = changedFixedAnnotations({ ...metadata, annotations }, metadata);
  if (fixed) throw forbidden({ group: '', resource: 'pods/binding' }, metadata.name, `a Binding may not set ${fixed}`);
  return { ...metadata, annotations };
}

export function failedPrecondition(actual: ObjectMeta, expected: ObjectMeta): string | undefined {
  for (const [key, label] of [
    ['uid', 'UID'],
    ['resourceVersion', 'ResourceVersion'],
  ] as const) {
    if (!expected[key] || expected[key] === actual[key]) continue;
    return `Precondition failed: ${label} in precondition: ${expected[key]}, ${label} in object meta: ${actual[key]}`;
  }
  return undefined;
}

function obstacleTo(pod: Pod): string | undefined {
  const { name } = pod.metadata;
  if (isDeleting(pod)) return `pod ${name} is being deleted, cannot be assigned to a host`;
  if (pod.spec.nodeName) return `pod ${name} is already assigned to node "${pod.spec.nodeName}"`;
  if (pod.spec.schedulingGates?.length) return `pod ${name} has non-empty .spec.schedulingGates`;
  return undefined;
}
