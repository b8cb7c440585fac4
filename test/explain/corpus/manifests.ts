// Short ways to write the corpus's manifests. Unless a case says otherwise, everything is named `web`.

const resources = { limits: { memory: '32Mi' } };

export const object = (apiVersion: string, kind: string, fields = {}, name = 'web', metadata = {}) => ({
  apiVersion,
  kind,
  metadata: { name, ...metadata },
  ...fields,
});

/** Serves HTTP on port 8080, as the user nobody. */
export const hello = (fields = {}) => ({ name: 'main', image: 'localhost/coracle/hello:1', resources, ...fields });

export const shell = (script: string, fields = {}) => hello({ command: ['sh', '-c', script], ...fields });

/** A command that answers `text` at `address`, which is `[HOST:]PORT`. */
export const serve = (address: string | number = 8080, text = 'ok') =>
  `echo "${text}" >/tmp/index.html; httpd -f -p ${address} -h /tmp`;

/** Listens on port 80, or as `listen` says. */
export function nginx(fields = {}, listen?: string) {
  const conf = `user nobody nogroup; daemon off; events {} http { server { listen ${listen}; return 200 ok; } }`;
  const command = listen && ['sh', '-c', `echo '${conf}' >/run/conf; exec nginx -c /run/conf`];
  return hello({ image: 'nginx:1.27', command, ...fields });
}

export const probe = (fields = {}) => ({ httpGet: { port: 8080 }, periodSeconds: 1, ...fields });

const podSpec = (container, fields = {}) => ({ terminationGracePeriodSeconds: 0, containers: [container], ...fields });

export const pod = (container = hello(), fields = {}, name = 'web') =>
  object('v1', 'Pod', { spec: podSpec(container, fields) }, name, { labels: { app: name } });

const workload =
  (kind: string) =>
  (container = hello(), ofPod = {}, ofWorkload = {}, name = 'web') => {
    const template = { metadata: { labels: { app: name } }, spec: podSpec(container, ofPod) };
    return object(
      'apps/v1',
      kind,
      { spec: { selector: { matchLabels: { app: name } }, template, ...ofWorkload } },
      name,
    );
  };

export const deployment = workload('Deployment');
export const statefulSet = workload('StatefulSet');
export const daemonSet = workload('DaemonSet');

export const job = (script: string, ofJob = {}, ofPod = {}) =>
  object('batch/v1', 'Job', {
    spec: { template: { spec: podSpec(shell(script), { restartPolicy: 'Never', ...ofPod }) }, ...ofJob },
  });

export const service = (targetPort: string | number = 8080, fields = {}, name = 'web') =>
  object('v1', 'Service', { spec: { selector: { app: name }, ports: [{ port: 80, targetPort }], ...fields } }, name);

export const claim = (fields = {}) =>
  object('v1', 'PersistentVolumeClaim', {
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Mi' } }, ...fields },
  });

/** It must raise its target to two replicas, which takes no metrics. */
export const autoscaler = (name = 'web') =>
  object('autoscaling/v2', 'HorizontalPodAutoscaler', {
    spec: {
      scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name },
      minReplicas: 2,
      maxReplicas: 2,
      metrics: [
        { type: 'Resource', resource: { name: 'memory', target: { type: 'Utilization', averageUtilization: 90 } } },
      ],
    },
  });

export const ingress = (host: string, backend = {}, fields = {}) => {
  const path = {
    path: '/',
    pathType: 'Prefix',
    backend: { service: { name: 'web', port: { number: 80 }, ...backend } },
  };
  return object('networking.k8s.io/v1', 'Ingress', { spec: { rules: [{ host, http: { paths: [path] } }], ...fields } });
};

/** busybox's only UDP server, on port 67. */
export const udpServer = () =>
  shell('echo interface eth0 >/tmp/conf; udhcpd -f /tmp/conf', { securityContext: { runAsUser: 0 } });

export const udpService = (targetPort: number) => service(0, { ports: [{ port: 80, targetPort, protocol: 'UDP' }] });
