// The kubelet's series about its own work, for `/metrics` and `/metrics/probes`.
import type { Family, Labels } from './exposition.ts';
import type { FileSystem, PodFiles, RunningPod } from './sample.ts';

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

const VOLUME_COLUMNS: [name: string, help: string, figure: keyof FileSystem][] = [
  ['capacity_bytes', "The size of the claim's file system.", 'capacityBytes'],
  ['available_bytes', 'Bytes that are free in it.', 'availableBytes'],
  ['used_bytes', 'Bytes that are used in it.', 'usedBytes'],
  ['inodes', 'All its inodes.', 'inodes'],
  ['inodes_free', 'Its free inodes.', 'inodesFree'],
  ['inodes_used', 'Its used inodes.', 'inodesUsed'],
];

/** A claim that several pods use has its series once. */
export function volumeMetrics(pods: readonly RunningPod[], files: ReadonlyMap<string, PodFiles>): Family[] {
  const rows = new Map<string, { labels: Labels; disk: FileSystem }>();
  for (const { namespace, uid } of pods.map(({ pod }) => pod.metadata)) {
    for (const { claim, disk } of files.get(uid)?.claims ?? [])
      rows.set(`${namespace}/${claim}`, { labels: { namespace, persistentvolumeclaim: claim }, disk });
  }
  return VOLUME_COLUMNS.map(([name, help, figure]) => ({
    name: `kubelet_volume_stats_${name}`,
    help,
    points: [...rows.values()].map(({ labels, disk }) => ({ labels, value: disk[figure] })),
  }));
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
