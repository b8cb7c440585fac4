import {
  defaultIngressClassOf,
  type Ingress,
  IngressClasses,
  ingressClassNameOf,
  type PersistentVolumeClaim,
  type Resource,
  StorageClasses,
} from '@coracle/api';
import type { Store } from '../../../core/storage/format/store.ts';
import type { Plugin, Write } from '../chain/plugin.ts';

/** If several are marked as the default, the newest wins. */
function defaultClassName(store: Store, resource: Resource, annotation: string): string | undefined {
  const all = store.list(resource).map((entry) => entry.object.metadata);
  const marked = all.filter((metadata) => metadata.annotations?.[annotation] === 'true');
  return marked.sort((a, b) => Date.parse(b.creationTimestamp) - Date.parse(a.creationTimestamp))[0]?.name;
}

export function defaultStorageClass(store: Store): Plugin<Write<PersistentVolumeClaim>> {
  return {
    name: 'DefaultStorageClass',
    targets: ['CREATE persistentvolumeclaims'],
    mutate({ object: { spec, metadata } }) {
      // The empty name is a choice: it asks for a volume of no class.
      if ((spec.storageClassName ?? metadata.annotations?.['volume.beta.kubernetes.io/storage-class']) !== undefined)
        return;
      const name = defaultClassName(store, StorageClasses, 'storageclass.kubernetes.io/is-default-class');
      if (!name) return;
      spec.storageClassName = name;
      return ['spec.storageClassName'];
    },
  };
}

export function defaultIngressClass(store: Store): Plugin<Write<Ingress>> {
  return {
    name: 'DefaultIngressClass',
    targets: ['CREATE ingresses.networking.k8s.io'],
    mutate({ object: ingress }) {
      if (ingressClassNameOf(ingress) !== undefined) return;
      const ingressClassName = defaultIngressClassOf(store.list(IngressClasses).map(({ object }) => object))?.metadata
        .name;
      if (!ingressClassName) return;
      ingress.spec = { ...ingress.spec, ingressClassName };
      return ['spec.ingressClassName'];
    },
  };
}
