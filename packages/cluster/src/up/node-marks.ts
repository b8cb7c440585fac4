// An agent gives its Node labels and taints only when it registers. For the nodes that a file lists, `up` keeps them
// in step afterwards. As `kubectl apply` does, it notes on the Node what it set, so that it removes nobody else's.
import type { Node, Taint } from '@coracle/api';
import type { NodeConfig } from '../parts/folder/config.ts';
import type { LocalCluster } from '../parts/local-cluster.ts';
import { startTimeoutMs } from '../parts/supervisor/start-timeout.ts';
import { ClusterError } from '../system/cluster-error.ts';
import { becomesTrue } from '../system/wait.ts';

/** Holds the keys of the labels, and `KEY:EFFECT` for each taint, with commas between them. */
const FROM_FILE = 'coracle.dev/from-file';

type Marks = Pick<NodeConfig, 'labels' | 'taints'>;

function parseTaint(text: string): Taint {
  const [pair = '', effect = ''] = text.split(':');
  const [key = '', value] = pair.split('=');
  return { key, ...(value && { value }), effect };
}

const identify = ({ key, effect }: Taint) => `${key}:${effect}`;

/** The merge patch that gives the Node these labels and taints, or nothing if it has them. */
export function planMarks({ metadata, spec }: Node, marks: Marks): object | undefined {
  const wantedLabels: Record<string, string> = Object.fromEntries(marks.labels.map((label) => label.split('=')));
  const wantedTaints = marks.taints.map(parseTaint);
  const note = [...Object.keys(wantedLabels), ...wantedTaints.map(identify)].join();
  const earlierNote = metadata.annotations?.[FROM_FILE] ?? '';
  const earlier = earlierNote.split(',').filter(Boolean);

  const presentTaints = spec.taints ?? [];
  const isPresent = (taint: Taint) =>
    presentTaints.some((each) => identify(each) === identify(taint) && (each.value ?? '') === (taint.value ?? ''));
  const hasLabels = Object.entries(wantedLabels).every(([key, value]) => metadata.labels?.[key] === value);
  if (note === earlierNote && hasLabels && wantedTaints.every(isPresent)) return undefined;

  const ours = new Set([...earlier, ...wantedTaints.map(identify)]);
  const removals = earlier.filter((key) => !key.includes(':')).map((key) => [key, null]);
  return {
    metadata: {
      // The list of taints is replaced whole, and controllers write to it too.
      resourceVersion: metadata.resourceVersion,
      labels: { ...Object.fromEntries(removals), ...wantedLabels },
      annotations: { [FROM_FILE]: note || null },
    },
    spec: { taints: [...presentTaints.filter((taint) => !ours.has(identify(taint))), ...wantedTaints] },
  };
}

async function markNode(cluster: LocalCluster, name: string, marks?: Marks): Promise<void> {
  const path = `/api/v1/nodes/${name}`;
  let fault = '';
  const isMarked = async () => {
    let answer = await cluster.askApi(path);
    if (answer.status === 404 && !marks) return true;
    if (answer.status === 200) {
      const patch = planMarks(JSON.parse(answer.body), marks ?? { labels: [], taints: [] });
      if (patch) answer = await cluster.askApi(path, 'PATCH', patch);
    }
    fault = `Node ${name} did not take its labels and taints: ${answer.body}`;
    if ([400, 403, 422].includes(answer.status)) throw new ClusterError(fault);
    return answer.status === 200;
  };
  if (!(await becomesTrue(isMarked, startTimeoutMs()))) throw new ClusterError(fault);
}

export async function markNodes(cluster: LocalCluster): Promise<void> {
  const { nodes, fromFile } = cluster.config;
  if (!fromFile) return;
  for (const node of nodes)
    await markNode(cluster, node.name, fromFile.includes(`nodes.${node.name}`) ? node : undefined);
}
