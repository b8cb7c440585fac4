// The proxy is an ordinary workload: a Service in front of a DaemonSet, whose pods mount their configuration from a Secret.
import {
  type Cidr,
  type DaemonSet,
  type Draft,
  INGRESS_IMAGE,
  INGRESS_PROXY,
  INGRESS_PROXY_LABELS,
  ingressAddress,
  type Secret,
  type Service,
} from '@coracle/api';
import { CONFIG_FOLDER, CONTROL_SOCKET, PORTS } from './haproxy.ts';

export const MANAGED_BY = { key: 'app.kubernetes.io/managed-by', value: 'coracle' };
const metadata = { ...INGRESS_PROXY, labels: { ...INGRESS_PROXY_LABELS, [MANAGED_BY.key]: MANAGED_BY.value } };

/** Old ones stay until their last connection ends. Each holds the whole configuration, so a large one allows fewer. */
const MAX_PROCESSES = `$((1 + 32 * 200000 / (200000 + $(cat ${CONFIG_FOLDER}/* | wc -c))))`;

/**
 * Starts a new HAProxy whenever the volume changes. That takes the listening sockets over, and the old one finishes the
 * connections that it has. If the new one cannot start, the old one carries on. Busybox cannot wait for a file to change.
 * As the pod stops, one more is started, for the requests that the old ones pass on while they finish.
 */
const RUN_PROXY = `ulimit -n 16384
exec 3>&1
replace() {
  haproxy -D -f ${CONFIG_FOLDER}/haproxy.cfg -p /tmp/pid \${current:+-x ${CONTROL_SOCKET} -sf $current} && current=$(cat /tmp/pid)
}
trap 'sleep 1; replace; while [ "$(pidof haproxy)" != "$current" ]; do sleep 0.2; done; exit' TERM
while :; do
  if ! [ ${CONFIG_FOLDER}/..data -ef "$loaded" ]; then
    loaded=${CONFIG_FOLDER}/$(readlink ${CONFIG_FOLDER}/..data)
    if replace; then
      set -- $(for pid in "$@" $current; do kill -0 $pid 2>/dev/null && echo $pid; done)
      while [ $# -gt ${MAX_PROCESSES} ]; do kill $1; shift; done
    fi
  fi
  kill -0 "$current" || exit 1
  usleep 200000
done`;

/** Without a range for load balancers, it is reached at its node ports. */
export function proxyService(loadBalancerRange: Cidr | undefined): Draft<Service> {
  return {
    metadata,
    spec: {
      ...(loadBalancerRange
        ? { type: 'LoadBalancer', loadBalancerIP: ingressAddress(loadBalancerRange) }
        : { type: 'NodePort' }),
      externalTrafficPolicy: 'Local',
      selector: INGRESS_PROXY_LABELS,
      ports: [
        { name: 'http', port: 80, targetPort: 'http' },
        { name: 'https', port: 443, targetPort: 'https' },
      ],
    },
  };
}

function ownedBy({ apiVersion, kind, metadata: { name, uid } }: Service) {
  return { ...metadata, ownerReferences: [{ apiVersion, kind, name, uid }] };
}

export function proxySecret(owner: Service, files: Record<string, string>): Draft<Secret> {
  const encoded = Object.entries(files).map(([name, text]) => [name, Buffer.from(text).toString('base64')]);
  return { metadata: ownedBy(owner), data: Object.fromEntries(encoded) };
}

export function proxyDaemonSet(owner: Service): Draft<DaemonSet> {
  const health = { httpGet: { path: '/healthz', port: PORTS.health }, timeoutSeconds: 10 };
  const realNodes = { matchExpressions: [{ key: 'coracle.dev/simulated', operator: 'DoesNotExist' }] };
  return {
    metadata: ownedBy(owner),
    spec: {
      selector: { matchLabels: INGRESS_PROXY_LABELS },
      updateStrategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
      template: {
        metadata: { labels: INGRESS_PROXY_LABELS },
        spec: {
          affinity: {
            nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [realNodes] } },
          },
          tolerations: [{ key: 'node-role.kubernetes.io/control-plane', operator: 'Exists', effect: 'NoSchedule' }],
          priorityClassName: 'system-cluster-critical',
          // An idle connection holds the proxy for all of this time, and with it a node's shutdown.
          terminationGracePeriodSeconds: 5,
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          securityContext: { runAsNonRoot: true, runAsUser: 65_534, runAsGroup: 65_534 },
          containers: [
            {
              name: 'haproxy',
              image: INGRESS_IMAGE,
              // So that a new pod has the machine's present HAProxy.
              imagePullPolicy: 'Always',
              command: ['sh', '-c', RUN_PROXY.replaceAll('$(', () => '$$(')],
              ports: [
                { name: 'http', containerPort: PORTS.http },
                { name: 'https', containerPort: PORTS.https },
              ],
              startupProbe: { ...health, periodSeconds: 1, failureThreshold: 60 },
              readinessProbe: health,
              resources: { requests: { memory: '32Mi' }, limits: { memory: '1Gi' } },
              securityContext: {
                allowPrivilegeEscalation: false,
                readOnlyRootFilesystem: true,
                capabilities: { drop: ['ALL'] },
              },
              terminationMessagePolicy: 'FallbackToLogsOnError',
              volumeMounts: [
                { name: 'config', mountPath: CONFIG_FOLDER, readOnly: true },
                { name: 'tmp', mountPath: '/tmp' },
              ],
            },
          ],
          volumes: [
            { name: 'config', secret: { secretName: INGRESS_PROXY.name } },
            { name: 'tmp', emptyDir: {} },
          ],
        },
      },
    },
  };
}
