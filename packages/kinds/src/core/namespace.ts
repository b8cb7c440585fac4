import { isDeleting, type Namespace, Namespaces } from '@coracle/api';
import { column, table } from '../kind/columns.ts';
import { builtIn, selectable } from '../kind/served.ts';
import { validating } from '../validation/field.ts';
import { dnsLabel, qualifiedName } from '../validation/formats.ts';
import { checkFinalizerDomain } from '../validation/metadata.ts';

const validate = validating<Namespace>((namespace) => {
  const finalizers = namespace.at('spec').at('finalizers');
  for (const finalizer of finalizers.items()) {
    checkFinalizerDomain(finalizer.reportedAt(finalizers).mustBe(qualifiedName));
  }
});

/** A namespace is emptied before it goes: `spec.finalizers` holds it until the controller calls `finalize`. */
export const namespaceKind = builtIn(Namespaces, {
  defaults(namespace) {
    labelWithName(namespace);
    namespace.status.phase ||= 'Active';
  },
  prepareCreate(namespace) {
    labelWithName(namespace);
    const { finalizers = [] } = namespace.spec;
    if (!finalizers.includes('kubernetes')) namespace.spec.finalizers = [...finalizers, 'kubernetes'];
    namespace.status = { phase: 'Active' };
  },
  prepareUpdate(namespace, old) {
    namespace.spec = old.spec;
  },
  validateName: dnsLabel,
  validate,
  verbs: ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'],
  deletion: {
    begin({ status }) {
      status.phase = 'Terminating';
    },
    isHeld: ({ spec }) => Boolean(spec.finalizers?.length),
    unlessOrphaned: 'Foreground',
    returnsObject: true,
  },
  columns: table<Namespace>(column('Status', ({ status }) => status.phase)),
  fields: selectable({ 'status.phase': ({ status }) => status.phase }),
  subresources: {
    status: {
      type: 'part',
      validate: validating<Namespace, Namespace>((namespace, old) => {
        const [phase, state] = isDeleting(old) ? ['Terminating', 'not empty'] : ['Active', 'empty'];
        namespace
          .at('status')
          .child('Phase')
          .holding(namespace.value?.status.phase)
          .unchanged(phase, `may only be '${phase}' if \`deletionTimestamp\` is ${state}`);
      }),
    },
    finalize: {
      type: 'part',
      verbs: ['update'],
      prepare(namespace, old) {
        namespace.status = old.status;
      },
      // Only here does Kubernetes name the item.
      validate: validating<Namespace>((namespace) => {
        for (const finalizer of namespace.at('spec').at('finalizers').items())
          checkFinalizerDomain(finalizer.mustBe(qualifiedName));
      }),
    },
  },
});

/** Lets a selector pick a namespace by name. Nobody can remove or forge it. */
function labelWithName({ metadata }: Namespace): void {
  if (metadata.name) metadata.labels = { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name };
}
