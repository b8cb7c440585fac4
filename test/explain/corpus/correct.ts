// Manifests that work, although they look as if they might not.
import { EndpointSlices, Pods } from '@coracle/api';
import { until } from '../../support/index.ts';
import type { CorrectCase } from './case.ts';
import {
  autoscaler,
  claim,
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
import { finished, isRouted, podsAnswer, serves, takesDatagrams } from './truth.ts';

const ports = (...declared: [number, string?][]) => ({
  ports: declared.map(([containerPort, name]) => ({ containerPort, name })),
});
const scratch = { volumes: [{ name: 'data', emptyDir: {} }] };
const mounted = { volumeMounts: [{ name: 'data', mountPath: '/data' }] };
const ofService = { subject: 'service/web' };

export const correct: Record<string, CorrectCase> = {
  'nginx on 80 that declares only its metrics port': {
    manifests: [deployment(nginx(ports([9113, 'metrics']))), service(80)],
  },
  'a container that declares no port': { manifests: [pod(), service()], ...ofService },
  'a port that is declared as UDP and served over TCP': {
    manifests: [pod(hello({ ports: [{ containerPort: 8080, protocol: 'UDP' }] })), service()],
    ...ofService,
  },
  'one socket for IPv6 and IPv4': { manifests: [pod(nginx({}, '[::]:80 ipv6only=off')), service(80)], ...ofService },
  "a server bound to the pod's own address": {
    manifests: [pod(shell(serve('$(hostname -i):8080'))), service()],
    ...ofService,
  },
  'a server on loopback behind a proxy in another container': {
    manifests: [
      pod(shell(serve('127.0.0.1:9000')), {
        containers: [shell(serve('127.0.0.1:9000')), shell('nc -ll -p 8080 -e nc 127.0.0.1 9000', { name: 'proxy' })],
      }),
      service(),
    ],
    ...ofService,
    works: podsAnswer(1),
  },
  'a named port that a sidecar declares and serves': {
    manifests: [
      pod(shell('sleep 600'), {
        initContainers: [hello({ name: 'side', restartPolicy: 'Always', ...ports([8080, 'http']) })],
      }),
      service('http'),
    ],
    ...ofService,
  },
  'one port name for two numbers': {
    manifests: [
      pod(hello(ports([8080, 'http']))),
      { ...pod(nginx(ports([80, 'http']))), metadata: { name: 'other', labels: { app: 'web' } } },
      service('http'),
    ],
    ...ofService,
  },
  'a selected pod that lacks the named port': {
    before: [pod(hello(ports([8080, 'http']))), service('http')],
    manifests: [{ ...pod(shell('sleep 600')), metadata: { name: 'worker', labels: { app: 'web' } } }],
    subject: 'pod/worker',
  },
  'two ports of a Service with one target': {
    manifests: [pod(), service(0, { ports: [80, 81].map((port) => ({ name: `p${port}`, port, targetPort: 8080 })) })],
    ...ofService,
  },
  'a UDP Service': { manifests: [pod(udpServer()), udpService(67)], ...ofService, works: takesDatagrams },
  "a pod on the node's network": {
    manifests: [pod(shell(serve(18080)), { hostNetwork: true }), service(18080)],
    ...ofService,
  },
  'a headless Service whose port is only a placeholder': {
    manifests: [statefulSet(hello(), {}, { serviceName: 'web' }), service(1, { clusterIP: 'None' })],
    subject: 'statefulset/web',
    works: podsAnswer(1),
    says: [/headless/],
  },
  'a Service that sends to pods that are not Ready': {
    manifests: [
      pod(hello({ readinessProbe: probe({ initialDelaySeconds: 600 }) })),
      service(8080, { publishNotReadyAddresses: true }),
    ],
    ...ofService,
  },
  'a Service whose endpoints are written by hand': {
    manifests: [pod(), service(8080, { selector: undefined })],
    async next({ client, namespace }) {
      const address = await until(async () => (await client.get(Pods, { namespace, name: 'web' })).status.podIP);
      const metadata = { namespace, name: 'web', labels: { 'kubernetes.io/service-name': 'web' } };
      await client.create(EndpointSlices, {
        metadata,
        addressType: 'IPv4',
        ports: [{ port: 8080 }],
        endpoints: [{ addresses: [address] }],
      });
    },
    ...ofService,
    says: [/whether its endpoints answer was not checked/],
  },
  'a Service with one pod that serves and one that cannot start': {
    before: [pod(), service()],
    manifests: [{ ...pod(hello({ image: 'localhost:1/web:2' })), metadata: { name: 'other', labels: { app: 'web' } } }],
    ...ofService,
    says: [/1 of its 2 pods are not Ready/],
  },
  'a Service that leaves out its target port': {
    manifests: [pod(), service(0, { ports: [{ port: 8080 }] })],
    ...ofService,
  },
  'a LoadBalancer Service that keeps a client with one pod': {
    manifests: [pod(), service(8080, { type: 'LoadBalancer', sessionAffinity: 'ClientIP' })],
    ...ofService,
  },
  'a Service that was made before its pod': { manifests: [service(), pod()], ...ofService },
  'a ReplicaSet that no Deployment owns': {
    manifests: [{ ...deployment(), kind: 'ReplicaSet' }, service()],
    subject: 'replicaset/web',
  },
  'a pod that names its node and a scheduler that does not exist': {
    manifests: [pod(hello(), { nodeName: 'node-1', schedulerName: 'absent' }), service()],
    subject: 'pod/web',
  },
  'a NodePort Service': { manifests: [pod(), service(8080, { type: 'NodePort' })], ...ofService },
  'a program with no probe that listens only after a while': {
    manifests: [deployment(shell(`sleep 5; ${serve()}`)), service()],
  },
  'a slow start under an eager probe': {
    manifests: [
      deployment(shell(`sleep 6; ${serve()}`, { readinessProbe: probe({ failureThreshold: 1 }) })),
      service(),
    ],
  },
  'a slow start under a startup probe': {
    manifests: [
      deployment(
        shell(`sleep 4; ${serve()}`, {
          startupProbe: probe({ failureThreshold: 60 }),
          livenessProbe: probe({ timeoutSeconds: 30 }),
        }),
      ),
      service(),
    ],
  },
  'an init container that takes its time': {
    manifests: [deployment(hello(), { initContainers: [shell('sleep 4', { name: 'init' })] }), service()],
  },
  'a program that fails once': {
    manifests: [
      deployment(shell(`mkdir /data/ran && exit 1; ${serve()}`, { ...mounted, readinessProbe: probe() }), scratch),
      service(),
    ],
    stumbles: true,
    says: [/has had 1 restart/],
  },
  'optional references to what does not exist': {
    manifests: [
      deployment(hello({ envFrom: [{ secretRef: { name: 'absent', optional: true } }], ...mounted }), {
        volumes: [{ name: 'data', configMap: { name: 'absent', optional: true } }],
      }),
      service(),
    ],
  },
  'a pull secret that is missing and not needed': {
    manifests: [deployment(hello(), { imagePullSecrets: [{ name: 'absent' }] }), service()],
  },
  'a claim that waits for its first pod': {
    manifests: [
      claim(),
      deployment(hello(mounted), { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'web' } }] }),
      service(),
    ],
  },
  'a preference for nodes that do not exist': {
    manifests: [
      deployment(hello(), {
        affinity: {
          nodeAffinity: {
            preferredDuringSchedulingIgnoredDuringExecution: [
              { weight: 1, preference: { matchExpressions: [{ key: 'gpu', operator: 'Exists' }] } },
            ],
          },
        },
      }),
      service(),
    ],
  },
  'a Deployment of no replicas, with an image that does not exist': {
    manifests: [deployment(hello({ image: 'localhost:1/web:2' }), {}, { replicas: 0 })],
    works: podsAnswer(0),
  },
  'a Deployment that is paused after its rollout': {
    before: [deployment(), service()],
    manifests: [deployment(hello(), {}, { paused: true })],
    says: [/It is paused/],
  },
  'a rollout that stops the old pod first': {
    before: [deployment(hello(), {}, { strategy: { type: 'Recreate' } }), service()],
    manifests: [deployment(shell(serve(8080, 'second')), {}, { strategy: { type: 'Recreate' } })],
    works: serves('web', 'second'),
  },
  'a broken template that a partition holds back': {
    before: [statefulSet(), service()],
    manifests: [
      statefulSet(hello({ image: 'localhost:1/web:2' }), {}, { updateStrategy: { rollingUpdate: { partition: 1 } } }),
    ],
    subject: 'statefulset/web',
  },
  'a DaemonSet that suits no node': {
    manifests: [daemonSet(hello(), { nodeSelector: { gpu: 'yes' } })],
    subject: 'daemonset/web',
    works: podsAnswer(0),
    says: [/runs nowhere/],
  },
  'a ReplicationController': {
    manifests: [object('v1', 'ReplicationController', { spec: { template: deployment().spec.template } }), service()],
    subject: 'rc/web',
  },
  'a pod that has finished': {
    manifests: [pod(shell('true'), { restartPolicy: 'Never' })],
    subject: 'pod/web',
    works: finished(),
  },
  'a Job whose sidecar never ends by itself': {
    manifests: [job('true', {}, { initContainers: [hello({ name: 'side', restartPolicy: 'Always' })] })],
    subject: 'job/web',
    works: finished(),
  },
  'a Job that succeeds although one index fails': {
    manifests: [
      job('exit $JOB_COMPLETION_INDEX', {
        completionMode: 'Indexed',
        completions: 2,
        parallelism: 2,
        successPolicy: { rules: [{ succeededIndexes: '0' }] },
      }),
    ],
    subject: 'job/web',
    works: finished(),
  },
  'an autoscaler that cannot move from its minimum': {
    manifests: [deployment(hello(), {}, { replicas: undefined }), autoscaler()],
    subject: 'hpa/web',
    works: podsAnswer(2),
  },
  'an Ingress to the one good port of a Service, by its name': {
    manifests: (namespace) => [
      pod(),
      service(0, {
        ports: [
          { name: 'http', port: 80, targetPort: 8080 },
          { name: 'unused', port: 81 },
        ],
      }),
      ingress(`${namespace}.test`, { port: { name: 'http' } }),
    ],
    subject: 'ingress/web',
    works: isRouted(),
  },
  "an Ingress with another controller's annotations": {
    manifests: (namespace) => [
      pod(),
      service(),
      {
        ...ingress(`${namespace}.test`),
        metadata: { name: 'web', annotations: { 'nginx.ingress.kubernetes.io/proxy-body-size': '1m' } },
      },
    ],
    subject: 'ingress/web',
    works: isRouted(),
    says: [/have no effect/],
  },
  'an Ingress whose pods admit the proxy by its address': {
    manifests: (namespace) => [
      object('networking.k8s.io/v1', 'NetworkPolicy', {
        spec: { podSelector: {}, ingress: [{ from: [{ ipBlock: { cidr: '0.0.0.0/0' } }] }] },
      }),
      pod(),
      service(),
      ingress(`${namespace}.test`),
    ],
    subject: 'ingress/web',
    works: isRouted(),
  },
  'a NetworkPolicy that lets everybody in': {
    manifests: [
      pod(),
      service(),
      object('networking.k8s.io/v1', 'NetworkPolicy', { spec: { podSelector: {}, ingress: [{}] } }),
    ],
    ...ofService,
    says: [/limited by networkpolicy\/web, and was not checked/],
  },
};
