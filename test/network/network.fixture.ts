import { isPodReady, Pods, Services } from '@coracle/api';
import { until } from '../support/index.ts';

const limits = { resources: { limits: { memory: '64Mi' } } };
export const nginx = {
  name: 'main',
  image: 'nginx:1.27',
  readinessProbe: { httpGet: { port: 80 }, periodSeconds: 1, timeoutSeconds: 20 },
  ...limits,
};

/** Builders for one test's namespace. */
export function inNamespace(client, kubectl, namespace) {
  return {
    /** Resolves to the pod once it is Ready. Every pod has the label that `service` selects. */
    async pod(name, nodeName, container = nginx, spec = {}) {
      const metadata = { name, namespace, labels: { app: name.replace(/-.*/, '') } };
      await client.create(Pods, {
        metadata,
        spec: { nodeName, terminationGracePeriodSeconds: 1, containers: [container], ...spec },
      });
      return until(async () => [await client.get(Pods, metadata)].find(isPodReady));
    },
    service: (name, spec = {}) =>
      client.create(Services, {
        metadata: { name, namespace },
        spec: { selector: { app: 'web' }, ports: [{ port: 80 }], ...spec },
      }),
    inside: (pod, script) => kubectl(['exec', pod, '--', 'sh', '-c', script]),
  };
}
