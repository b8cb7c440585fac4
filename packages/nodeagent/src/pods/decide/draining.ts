// A pod that is deleted gets its stop signal while the nodes and the Ingress proxy are still taking it out of rotation.
// A request that arrives as it closes its port is lost, and the proxy may not repeat a POST. Kubernetes leaves that to a
// `preStop` hook that sleeps. Here a pod that may be an Ingress's backend gets such a pause unasked.
import { INGRESS_PROXY, isDeleting, isPodReady, matchesLabels, type Pod, type Service } from '@coracle/api';
import type { Cache } from '@coracle/client';

const DRAIN_MS = 2000;
/** A shorter grace period is left whole to the container. */
const MIN_GRACE_SECONDS = 10;

/** How long a container with no hook of its own waits for its signal. */
export function drainingTime(
  pod: Pod,
  graceSeconds: number,
  services: Pick<Cache<Service>, 'get' | 'inNamespace'>,
): number {
  if (!isDeleting(pod) || !isPodReady(pod) || graceSeconds < MIN_GRACE_SECONDS || !services.get(INGRESS_PROXY))
    return 0;
  const selectsPod = ({ spec: { selector = {} } }: Service) =>
    Object.keys(selector).length > 0 && matchesLabels(selector, pod.metadata.labels);
  return services.inNamespace(pod.metadata.namespace).some(selectsPod) ? DRAIN_MS : 0;
}
