import { matchesLabels, type Pod, Pods, type Service, Services } from '@coracle/api';
import { onChange } from '@coracle/client';
import type { Context } from '../framework/context.ts';
import { keysOf } from '../framework/reconciling.ts';
import { hasManagedEndpoints } from './pod-endpoints.ts';

const labelKeys = (namespace: string, labels: Record<string, string> = {}) =>
  Object.entries(labels).map(([key, value]) => `${namespace} ${key}=${value}`);
const selectorKeys = (service: Service) =>
  hasManagedEndpoints(service) ? labelKeys(service.metadata.namespace, service.spec.selector) : [];
const podKeys = (pod: Pod | undefined) =>
  pod?.status.podIP ? labelKeys(pod.metadata.namespace, pod.metadata.labels) : [];
const selects = (service: Service, pod: Pod) => matchesLabels(service.spec.selector, pod.metadata.labels);

/** Finds a Service's pods and a pod's Services by label, without a walk through their namespace. */
export function serviceSelection({ informers }: Context) {
  const pods = informers.of(Pods);
  const podsWith = pods.index(podKeys);
  // A pod must have every label of a selector, so any one of them finds it.
  const servicesWith = informers.of(Services).index((service) => selectorKeys(service).slice(0, 1));
  const servicesOf = (pod: Pod | undefined) =>
    podKeys(pod)
      .flatMap(servicesWith)
      .filter((service) => pod && selects(service, pod));
  return {
    onPod: onChange(pods, ({ object, previous }) => new Set(keysOf([...servicesOf(object), ...servicesOf(previous)]))),
    podsOf: (service: Service) =>
      selectorKeys(service)
        .slice(0, 1)
        .flatMap(podsWith)
        .filter((pod) => selects(service, pod)),
  };
}
