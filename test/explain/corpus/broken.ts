// Manifests with one mistake each.
import { ConfigMaps, Pods, ResourceQuotas } from '@coracle/api';
import { until } from '../../support/index.ts';
import type { BrokenCase } from './case.ts';
import {
  autoscaler,
  daemonSet,
  deployment,
  hello,
  ingress,
  job,
  nginx,
  object,
  pod,
  probe,
  serve,
  service,
  shell,
  statefulSet,
  udpServer,
  udpService,
} from './manifests.ts';
import { finished, holds, isRouted, podsAnswer, serves, takesDatagrams } from './truth.ts';

const example = (name: string, subject: string, replicas = 2) => ({
  manifests: `broken/${name}`,
  subject,
  works: podsAnswer(replicas),
});

const ofIngress = { subject: 'ingress/web', works: isRouted() };

export const broken: Record<string, BrokenCase> = {
  'a port out of range': {
    ...example('validation', 'pod/bad-port'),
    works: holds(Pods, 'bad-port', Boolean),
    verdict: 'validation Invalid',
    says: [/containerPort: Invalid value: 80800: must be between 1 and 65535/],
  },
  'an Ingress whose pods admit only their own namespace': {
    ...ofIngress,
    manifests: (namespace) => [
      object('networking.k8s.io/v1', 'NetworkPolicy', {
        spec: { podSelector: {}, ingress: [{ from: [{ podSelector: {} }] }] },
      }),
      pod(),
      service(),
      ingress(`${namespace}.test`),
    ],
    verdict: 'traffic IngressDenied',
    says: [/No rule of networkpolicy\/web lets the Ingress's proxy reach port 8080/],
  },
  'a write based on an old version': {
    ...example('storage-conflict', 'configmap/stale'),
    works: holds(ConfigMaps, 'stale', ({ data }) => data.colour === 'blue'),
    verdict: 'storage Conflict',
  },
  'pods over a quota': {
    ...example('admission-quota', 'deploy/over-quota'),
    async next({ client, namespace, kubectl }) {
      await until(async () => (await client.get(ResourceQuotas, { namespace, name: 'no-rationed-pods' })).status.hard);
      await kubectl('rollout restart deployment/over-quota');
      await kubectl('delete pods --all');
    },
    verdict: 'admission Quota',
    says: [/replicaset\/over-quota-\w+ cannot create its pods. Refused by the quota no-rationed-pods/],
  },
  'a missing ServiceAccount': {
    manifests: [deployment(hello(), { serviceAccountName: 'ghost' }), service()],
    verdict: 'admission Refused',
    hasFix: true,
  },
  'a paused Deployment': {
    ...example('controllers-paused', 'deploy/paused'),
    verdict: 'controllers Paused',
    hasFix: true,
    isFinal: true,
  },
  'a suspended Job': {
    manifests: [job('true', { suspend: true })],
    subject: 'job/web',
    works: finished(),
    verdict: 'controllers Suspended',
    hasFix: true,
    isFinal: true,
  },
  'a finalizer that nobody removes': {
    ...example('controllers-finalizer', 'configmap/undead'),
    next: ({ kubectl }) => kubectl('delete configmap/undead --wait=false'),
    works: holds(ConfigMaps, 'undead', (found) => !found),
    verdict: 'controllers Finalizer',
    says: [/example.com\/backup/],
    hasFix: true,
  },
  'an autoscaler whose target does not exist': {
    manifests: [autoscaler()],
    subject: 'hpa/web',
    works: podsAnswer(2),
    verdict: 'controllers MissingTarget',
  },
  'an autoscaler whose target lacks a letter': {
    manifests: [deployment(hello(), {}, {}, 'store'), autoscaler('stor')],
    subject: 'hpa/web',
    works: podsAnswer(2),
    verdict: 'controllers MissingTarget',
    hasFix: true,
  },
  'more CPU than any node has': {
    ...example('scheduling-cpu', 'deploy/too-big'),
    verdict: 'scheduling Unschedulable',
    says: [/node-1 +NodeResourcesFit +needs 4000 CPU, [\d.]+ free/, /2 pods: /],
    isFinal: true,
  },
  'a storage class that does not exist': {
    ...example('scheduling-claim', 'deploy/no-volume'),
    verdict: 'scheduling UnboundClaim',
    says: [/claim no-volume \(storage class fast\)/],
  },
  'a scheduling gate': {
    ...example('scheduling-gate', 'deploy/gated'),
    verdict: 'scheduling SchedulingGated',
    says: [/2 pods: /],
    hasFix: true,
  },
  'a scheduler that does not exist': {
    ...example('scheduling-scheduler', 'deploy/unclaimed'),
    verdict: 'scheduling NoSuchScheduler',
    says: [/No scheduler named batch-scheduler/],
  },
  'a registry that does not answer': {
    ...example('image', 'deploy/no-image'),
    verdict: 'image ErrImagePull',
    says: [/localhost:1\/shop\/web:2.*connection refused/],
    hasFix: true,
  },
  'imagePullPolicy Always with a loaded image': {
    manifests: [deployment(hello({ imagePullPolicy: 'Always' })), service()],
    verdict: 'image ErrImagePull',
    says: [/The node has this image/],
    hasFix: true,
  },
  'an image with no tag, which no loading would help': {
    manifests: [deployment(hello({ image: 'localhost:1/web' })), service()],
    verdict: 'image ErrImagePull',
    says: [/would not be used/],
  },
  'capitals in the name of an image': {
    manifests: [deployment(hello({ image: 'localhost/Web:1' })), service()],
    verdict: 'image InvalidImageName',
    isFinal: true,
  },
  'a program that exits': {
    ...example('container-crash', 'deploy/crash'),
    verdict: 'container CrashLoopBackOff',
    says: [/exited with code 3/, /fatal: DATABASE_URL is not set/],
  },
  'too little memory': {
    ...example('container-memory', 'deploy/hungry', 1),
    verdict: 'container OOMKilled',
    says: [/memory limit of 16Mi/],
  },
  'a key that the ConfigMap lacks': {
    ...example('container-config', 'deploy/no-key'),
    verdict: 'container CreateContainerConfigError',
    says: [/key colour in ConfigMap/],
    isFinal: true,
  },
  'a volume whose Secret is missing': {
    manifests: [
      deployment(hello({ volumeMounts: [{ name: 'key', mountPath: '/key' }] }), {
        volumes: [{ name: 'key', secret: { secretName: 'key' } }],
      }),
      service(),
    ],
    verdict: 'container FailedMount',
  },
  'a command that is not in the image': {
    manifests: [deployment(hello({ command: ['/nope'] })), service()],
    verdict: 'container StartError',
    isFinal: true,
  },
  'a Job that fails': {
    manifests: [job('exit 4', { backoffLimit: 0 })],
    subject: 'job/web',
    works: finished(),
    verdict: 'container Error',
    says: [/The Job has failed/],
    isFinal: true,
  },
  'a probe for a page that is not there': {
    ...example('readiness', 'deploy/unready'),
    verdict: 'readiness ReadinessProbeFailed',
    says: [/GET \/healthz on port 8080.*404/],
  },
  'a selector that is a letter short': {
    ...example('traffic-selector', 'svc/storefront'),
    works: serves('storefront'),
    verdict: 'traffic NoMatchingPods',
    hasFix: true,
  },
  'a Service for pods that nobody makes, beside others': {
    manifests: [pod(hello(), {}, 'db'), service()],
    subject: 'svc/web',
    verdict: 'traffic NoMatchingPods',
  },
  'a Service whose Deployment has no replicas': {
    manifests: [deployment(hello(), {}, { replicas: 0 }), service()],
    subject: 'svc/web',
    verdict: 'traffic NoMatchingPods',
    hasFix: true,
  },
  'a Service to another port than the program has': {
    ...example('traffic-port', 'svc/wrong-port'),
    works: serves('wrong-port'),
    verdict: 'traffic NoTargetPort',
    says: [/target port 80,/, /8080\/TCP/],
    hasFix: true,
  },
  'a port that is declared, and on which nothing listens': {
    manifests: [deployment(nginx({ ports: [{ containerPort: 8080 }] })), service()],
    verdict: 'traffic NoTargetPort',
    hasFix: true,
  },
  'a port name that no container declares': {
    manifests: [pod(), service('http')],
    subject: 'svc/web',
    verdict: 'traffic NoTargetPort',
    hasFix: true,
    isFinal: true,
  },
  'a second port that leads nowhere': {
    manifests: [
      pod(),
      service(0, {
        ports: [
          { name: 'http', port: 80, targetPort: 8080 },
          { name: 'https', port: 443 },
        ],
      }),
    ],
    subject: 'svc/web',
    verdict: 'traffic NoTargetPort',
    says: [/sends port 443/],
  },
  'one of two pods on another port': {
    manifests: [pod(), { ...pod(nginx()), metadata: { name: 'other', labels: { app: 'web' } } }, service()],
    subject: 'svc/web',
    verdict: 'traffic NoTargetPort',
    says: [/in 1 of 2 pods/],
  },
  'a server bound to 127.0.0.1': {
    manifests: [deployment(shell(serve('127.0.0.1:8080'))), service()],
    verdict: 'traffic BoundElsewhere',
    says: [/only on 127.0.0.1:8080/],
  },
  'a server bound to IPv6 alone': {
    manifests: [pod(nginx({}, '[::]:80')), service(80)],
    subject: 'svc/web',
    verdict: 'traffic BoundElsewhere',
  },
  'a UDP Service before a TCP server': {
    manifests: [pod(), udpService(8080)],
    subject: 'svc/web',
    works: takesDatagrams,
    verdict: 'traffic NoTargetPort',
    says: [/UDP target port 8080/],
  },
  'a UDP Service to the wrong port': {
    manifests: [pod(udpServer()), udpService(53)],
    subject: 'svc/web',
    works: takesDatagrams,
    verdict: 'traffic NoTargetPort',
    hasFix: true,
  },
  'a rollout that crashes, while the old pod serves': {
    before: [deployment(), service()],
    manifests: [deployment(shell('exit 1', { readinessProbe: probe(), env: [{ name: 'MODE', value: 'new' }] }))],
    works: podsAnswer(1),
    verdict: 'container CrashLoopBackOff',
    says: [/from revision 1 to 2/, /containers\[main\].env +- +.*MODE/, /Revision 1 still serves, with 1 Ready pod/],
    hasFix: true,
  },
  'a StatefulSet whose new pod cannot start': {
    before: [statefulSet(), service()],
    manifests: [statefulSet(hello({ command: ['/nope'] }))],
    subject: 'statefulset/web',
    verdict: 'container StartError',
    says: [/containers\[main\].command +- +\["\/nope"\]/, /no longer serves/],
    hasFix: true,
    isFinal: true,
  },
  'a DaemonSet whose new pod lacks its Secret': {
    before: [daemonSet(), service()],
    manifests: [daemonSet(hello({ envFrom: [{ secretRef: { name: 'absent' } }] }))],
    subject: 'daemonset/web',
    verdict: 'container CreateContainerConfigError',
    hasFix: true,
  },
  'an Ingress to a Service whose name is misspelt': {
    manifests: (namespace) => [pod(), service(), ingress(`${namespace}.test`, { name: 'webb' })],
    ...ofIngress,
    verdict: 'traffic MissingService',
    hasFix: true,
  },
  "an Ingress to the container's port instead of the Service's": {
    manifests: (namespace) => [pod(), service(), ingress(`${namespace}.test`, { port: { number: 8080 } })],
    ...ofIngress,
    verdict: 'traffic BadBackend',
    hasFix: true,
  },
  'an Ingress whose Secret is missing': {
    manifests: (namespace) => [pod(), service(), ingress(`${namespace}.test`, {}, { tls: [{ secretName: 'tls' }] })],
    ...ofIngress,
    works: isRouted({ tls: true }),
    verdict: 'traffic MissingSecret',
  },
  'an Ingress whose Secret holds no certificate': {
    manifests: (namespace) => [
      object(
        'v1',
        'Secret',
        { type: 'kubernetes.io/tls', stringData: { 'tls.crt': 'TODO', 'tls.key': 'TODO' } },
        'tls',
      ),
      pod(),
      service(),
      ingress(`${namespace}.test`, {}, { tls: [{ secretName: 'tls' }] }),
    ],
    ...ofIngress,
    works: isRouted({ tls: true }),
    verdict: 'traffic BadCertificate',
  },
  'an Ingress of a class that is not installed': {
    manifests: (namespace) => [pod(), service(), ingress(`${namespace}.test`, {}, { ingressClassName: 'nginx' })],
    ...ofIngress,
    verdict: 'controllers NoIngressClass',
    hasFix: true,
  },
};
