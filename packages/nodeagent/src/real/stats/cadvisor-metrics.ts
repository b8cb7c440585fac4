// `/metrics/cadvisor`: the series that dashboards and alerts ask for, under cAdvisor's names and labels. As there, a pod
// has series of its own with an empty `container` and `image`, and the machine has the id `/`.
import type { Family, Labels } from './exposition.ts';
import type { CgroupUsage, DiskTraffic, Link, NodeSample, PodFiles, Traffic } from './sample.ts';

interface Row {
  labels: Labels;
  usage: Pick<CgroupUsage, 'at' | 'cpu' | 'memory'> & Partial<CgroupUsage>;
  links?: Link[];
  startedAt?: number;
  writtenBytes?: number;
}

type Column<T> = [name: string, help: string, read: (from: T) => number | undefined];

/** A cgroup without a quota has no periods to count. */
const ifLimited = ({ usage }: Row) => (usage.cpu.quotaMicroseconds ? usage.cpu : undefined);

const COLUMNS: Column<Row>[] = [
  ['cpu_user_seconds_total', 'CPU time outside the kernel.', ({ usage }) => usage.cpu.userSeconds],
  ['cpu_system_seconds_total', 'CPU time in the kernel.', ({ usage }) => usage.cpu.systemSeconds],
  ['cpu_cfs_periods_total', 'Periods in which it ran under a quota.', (row) => ifLimited(row)?.periods],
  ['cpu_cfs_throttled_periods_total', 'Periods in which the quota ran out.', (row) => ifLimited(row)?.throttledPeriods],
  ['cpu_cfs_throttled_seconds_total', 'Time spent waiting for quota.', (row) => ifLimited(row)?.throttledSeconds],
  ['memory_usage_bytes', 'Memory charged, with the file cache.', ({ usage }) => usage.memory.usage],
  ['memory_working_set_bytes', 'Memory that the kernel cannot simply drop.', ({ usage }) => usage.memory.workingSet],
  ['memory_rss', 'Bytes of memory that no file backs.', ({ usage }) => usage.memory.rss],
  ['memory_cache', 'Bytes of file cache.', ({ usage }) => usage.memory.cache],
  ['memory_swap', 'Bytes swapped out.', ({ usage }) => usage.memory.swap],
  ['oom_events_total', 'Processes killed for lack of memory.', ({ usage }) => usage.memory.oomKills],
  ['fs_usage_bytes', 'What the container has written to its own file system.', (row) => row.writtenBytes],
  ['processes', 'Processes directly in the cgroup.', ({ usage }) => usage.processes?.length],
  ['threads', 'Threads in the cgroup.', ({ usage }) => usage.threads],
  ['spec_cpu_shares', 'Its weight when CPU is scarce.', ({ usage }) => usage.cpu.shares],
  ['spec_cpu_period', 'The length of a period, in microseconds.', ({ usage }) => usage.cpu.periodMicroseconds],
  ['spec_cpu_quota', 'Microseconds of CPU allowed in a period.', ({ usage }) => usage.cpu.quotaMicroseconds],
  ['spec_memory_limit_bytes', 'The memory limit, or 0 for none.', ({ usage }) => usage.memory.limit ?? 0],
  ['start_time_seconds', 'When it started, in seconds since 1970.', ({ startedAt }) => startedAt && startedAt / 1000],
  ['last_seen', 'When it was measured, in seconds since 1970.', ({ usage }) => Math.floor(usage.at / 1000)],
];

const DISK_COLUMNS: Column<DiskTraffic>[] = [
  ['fs_reads_total', 'Reads from the device.', ({ reads }) => reads],
  ['fs_writes_total', 'Writes to the device.', ({ writes }) => writes],
  ['fs_reads_bytes_total', 'Bytes read from the device.', ({ readBytes }) => readBytes],
  ['fs_writes_bytes_total', 'Bytes written to the device.', ({ writtenBytes }) => writtenBytes],
];

const trafficColumns = (way: string, done: string, of: (link: Link) => Traffic): Column<Link>[] => [
  [`network_${way}_bytes_total`, `Bytes ${done}.`, (link) => of(link).bytes],
  [`network_${way}_packets_total`, `Packets ${done}.`, (link) => of(link).packets],
  [`network_${way}_errors_total`, `Packets that failed to be ${done}.`, (link) => of(link).errors],
  [`network_${way}_packets_dropped_total`, `Packets dropped instead of ${done}.`, (link) => of(link).dropped],
];

const LINK_COLUMNS = [
  ...trafficColumns('receive', 'received', ({ received }) => received),
  ...trafficColumns('transmit', 'sent', ({ sent }) => sent),
];

/**
 * The points carry no times. Prometheus would otherwise show a container for five minutes after it has gone, beside
 * the one that replaced it.
 */
export function cadvisorMetrics(
  node: NodeSample,
  files: ReadonlyMap<string, PodFiles>,
  deviceName: (numbers: string) => string,
): Family[] {
  const rows = rowsOf(node, files);
  const families = <T>(columns: Column<T>[], partsOf: (row: Row) => { part: T; labels?: Labels }[]): Family[] => {
    const parts = rows.flatMap((row) =>
      partsOf(row).map(({ part, labels }) => ({ part, labels: { ...row.labels, ...labels } })),
    );
    return columns.map(([name, help, read]) => ({
      name: `container_${name}`,
      help,
      points: parts.map(({ part, labels }) => ({ labels, value: read(part) })),
    }));
  };
  const cpuTime: Column<Row> = ['cpu_usage_seconds_total', 'CPU time used.', ({ usage }) => usage.cpu.seconds];
  return [
    ...families([cpuTime], (part) => [{ part, labels: { cpu: 'total' } }]),
    ...families(COLUMNS, (part) => [{ part }]),
    ...families(DISK_COLUMNS, ({ usage }) =>
      (usage.disks ?? []).map((part) => ({ part, labels: { device: deviceName(part.device) } })),
    ),
    ...families(LINK_COLUMNS, ({ links = [] }) => links.map((part) => ({ part, labels: { interface: part.name } }))),
    { name: 'machine_cpu_cores', help: "The machine's CPUs.", points: [{ labels: {}, value: node.cpus }] },
    {
      name: 'machine_memory_bytes',
      help: "The machine's memory.",
      points: [{ labels: {}, value: node.usage.memory.limit }],
    },
  ];
}

function rowsOf(node: NodeSample, files: ReadonlyMap<string, PodFiles>): Row[] {
  const blank = { container: '', image: '', name: '', namespace: '', pod: '' };
  const ofPods = node.pods.flatMap(({ pod: { metadata }, usage, links, containers }): Row[] => {
    const labels = { ...blank, namespace: metadata.namespace, pod: metadata.name };
    const ofContainers = containers.map(({ run, usage }) => ({
      labels: { ...labels, id: usage.id, container: run.name, image: run.image, name: run.id },
      usage,
      startedAt: run.startedAt,
      writtenBytes: files.get(metadata.uid)?.layers.get(run.name)?.bytes,
    }));
    return [{ labels: { ...labels, id: usage.id }, usage, links }, ...ofContainers];
  });
  return [{ labels: { ...blank, id: '/' }, usage: node.usage, links: node.links, startedAt: node.bootedAt }, ...ofPods];
}
