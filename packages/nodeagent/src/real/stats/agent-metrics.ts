// The kubelet's series about its own work, for `/metrics` and `/metrics/probes`.
import type { Family } from './exposition.ts';
import type { RunningPod } from './sample.ts';

export function agentMetrics(node: string, pods: readonly RunningPod[]): Family[] {
  const containers = pods.flatMap(({ runs }) => runs).length;
  return [
    { name: 'kubelet_node_name', help: "The node's name, as a label.", points: [{ labels: { node }, value: 1 }] },
    { name: 'kubelet_running_pods', help: 'Pods that have a sandbox.', points: [{ labels: {}, value: pods.length }] },
    {
      name: 'kubelet_running_containers',
      help: 'Containers that run.',
      points: [{ labels: { container_state: 'running' }, value: containers }],
    },
  ];
}

const PROBE_TYPES = { startup: 'Startup', readiness: 'Readiness', liveness: 'Liveness' };

export function probeMetrics(pods: readonly RunningPod[]): Family[] {
  const points = pods.flatMap(({ pod: { metadata }, probes }) =>
    probes.map(({ container, kind, result, count }) => {
      const { namespace, name: pod, uid: pod_uid } = metadata;
      return { labels: { namespace, pod, pod_uid, container, probe_type: PROBE_TYPES[kind], result }, value: count };
    }),
  );
  return [{ name: 'prober_probe_total', help: 'Probes of the running container, by their result.', points }];
}
