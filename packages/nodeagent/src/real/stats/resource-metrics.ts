// `/metrics/resource`: the few series that metrics-server reads.
import type { Family, Labels } from './exposition.ts';
import type { NodeSample, Usage } from './sample.ts';

export function resourceMetrics(node: NodeSample): Family[] {
  const pods = node.pods.map((sample) => {
    const { namespace, name } = sample.pod.metadata;
    return { ...sample, labels: { namespace, pod: name } };
  });
  const containers = pods.flatMap(({ containers, labels }) =>
    containers.map((sample) => ({ ...sample, labels: { ...labels, container: sample.run.name } })),
  );
  return [
    ...usageOf('node', [{ labels: {}, usage: node.usage }]),
    ...usageOf('pod', pods),
    ...usageOf('container', containers),
    {
      name: 'container_start_time_seconds',
      help: 'When the container started, in seconds since 1970.',
      points: containers.map(({ labels, run }) => ({ labels, value: run.startedAt / 1000 })),
    },
  ];
}

function usageOf(subject: string, rows: { labels: Labels; usage: Usage }[]): Family[] {
  const points = (read: (usage: Usage) => number | undefined) =>
    rows.map(({ labels, usage }) => ({ labels, value: read(usage), at: usage.at }));
  return [
    {
      name: `${subject}_cpu_usage_seconds_total`,
      help: `CPU time that the ${subject} has used.`,
      points: points(({ cpu }) => cpu.seconds),
    },
    {
      name: `${subject}_memory_working_set_bytes`,
      help: `Memory of the ${subject} that the kernel cannot simply drop.`,
      points: points(({ memory }) => memory.workingSet),
    },
  ];
}
