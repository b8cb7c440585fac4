// A data folder may hold the user's files too, at any depth. So it is erased by the names that Coracle gives its own,
// and a folder goes only once it is empty.
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listIfPresent, removeIfEmpty } from '../../system/files.ts';
import type { DataFolder } from './data-folder.ts';
import { isAdminKubeconfig, isClusterFile, isJoinedNodeFile, readText } from './evidence.ts';

/** By the pattern of a name: what a folder of that name holds, or `all` if whatever has that name is Coracle's. */
interface Layout {
  [pattern: string]: Layout | 'all';
}

const NODE_NAME = '[a-z0-9][-a-z0-9]*';
const CONTROL_PLANE = '(etcd|apiserver|controller-manager|scheduler)';
const processName = (separator: string) =>
  `(${CONTROL_PLANE}(${separator}\\d)?|(nodeagent|containerd)${separator}${NODE_NAME}|renewal|publisher|registry(-for-nodes)?)`;
const CERTIFICATES =
  '(ca|admin|(etcd|front-proxy)(-ca)?|apiserver(-to-etcd|-to-nodes|-[\\d.]+)?|controller-manager|scheduler)';

/** In the order of erasing. etcd is first, so that no `up` brings back claims whose volumes are gone. */
const layoutFor = (nodes: readonly string[]): Layout => ({
  etcd: { 'etcd(-\\d)?': { member: 'all' } },
  restore: { 'staged|previous|discarded': 'all' },
  // These are the node's disk, with whatever its pods wrote.
  nodes: {
    [nodes.join('|')]: { 'containerd|agent|pod-logs|host|cni|kubeconfig|ca\\.crt|server\\.pem|resolv\\.conf': 'all' },
  },
  simulated: { '\\d+': { 'simulated-\\d+\\.kubeconfig': 'all' } },
  images: {
    '(built-in|[0-9a-f]{16})\\.tar(\\.previous)?(\\.refused)?|incoming': 'all',
    names: { '[0-9a-f]{32}\\.json': 'all' },
    blobs: { '[0-9a-f]{64}': 'all' },
    nodes: { [`(${nodes.join('|')})\\.json`]: 'all' },
  },
  'local-registry': { docker: 'all' },
  logs: { [`${processName('\\.')}\\.log(\\.old)?`]: 'all' },
  run: {
    processes: { [`${processName('%2F')}\\.(json|pid|exit)`]: 'all' },
    nodes: { [nodes.join('|')]: 'all' },
    containerd: { [`${NODE_NAME}\\.sock`]: 'all' },
    crashtest: { 'kubeconfig|kubectl': 'all' },
    'network|joined-network|(publisher|registry(-for-nodes)?)\\.json|snapshot\\.db(\\.part)?': 'all',
  },
  pki: {
    'encryption-from-snapshot\\.yaml': 'all',
    nodes: { [NODE_NAME]: { '(client|server)\\.(crt|key)': 'all' } },
    webhook: { 'tls\\.(crt|key)': 'all' },
    [`${CERTIFICATES}\\.(crt|key|kubeconfig)|service-account\\.key`]: 'all',
  },
});

/** A name that looks like a node's may be the user's copy of one. A real node has left a log or a certificate. */
function nodesOf(folder: DataFolder): string[] {
  const logged = listIfPresent(folder.path('logs')).map((file) => /^containerd\.([^.]+)\.log$/.exec(file)?.[1] ?? '');
  const certified = listIfPresent(folder.path('pki', 'nodes'));
  return [...logged, ...certified];
}

/** What the user has mounted below the folder is on another disk, and theirs. */
function mountPoints(): Set<string> {
  const unescaped = (path = '') =>
    path.replace(/\\(\d{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)));
  return new Set(
    readFileSync('/proc/self/mountinfo', 'utf8')
      .split('\n')
      .map((line) => unescaped(line.split(' ')[4])),
  );
}

/** Follows no link, and enters no mount. */
export function removeTree(path: string, mounts = mountPoints()): void {
  if (mounts.has(path)) return;
  const holdsMount = [...mounts].some((point) => point.startsWith(`${path}/`));
  if (!holdsMount) rmSync(path, { recursive: true, force: true });
  else for (const name of readdirSync(path)) removeTree(join(path, name), mounts);
}

/** A write that was cut short leaves `NAME.PID.tmp`. */
const withoutDraftSuffix = (name: string) => name.replace(/\.\d+\.tmp$/, '');

function eraseBy(layout: Layout, folder: string, mounts: Set<string>): void {
  const names = listIfPresent(folder);
  for (const [pattern, content] of Object.entries(layout)) {
    const isOurs = new RegExp(`^(${pattern})$`);
    for (const name of names.filter((each) => isOurs.test(withoutDraftSuffix(each)))) {
      const path = join(folder, name);
      if (content === 'all') removeTree(path, mounts);
      else {
        eraseBy(content, path, mounts);
        removeIfEmpty(path);
      }
    }
  }
}

function isBroken(path: string): boolean {
  try {
    JSON.parse(readText(path) ?? '{}');
    return false;
  } catch {
    return true;
  }
}

export interface Known {
  /** The nodes that the folder's settings or its processes name. */
  nodes?: readonly string[];
}

/**
 * Erases what Coracle made in a folder that is known to be a cluster's, and that no process uses. The settings go last,
 * so an erasure that is cut short can be repeated.
 */
export function erase(folder: DataFolder, { nodes = [] }: Known = {}): void {
  const settings = folder.isJoined ? 'node.json' : folder.holdsCluster() ? 'cluster.json' : undefined;
  const names = [...nodes, ...nodesOf(folder)].filter((name) => new RegExp(`^${NODE_NAME}$`).test(name));
  if (isAdminKubeconfig(folder.kubeconfig)) rmSync(folder.kubeconfig);
  eraseBy(layoutFor(names), folder.root, mountPoints());

  for (const name of listIfPresent(folder.root)) {
    const isCopy = /^(\.(cluster|node)\.json\.spare|(cluster|node)\.json\.damaged)$/.test(withoutDraftSuffix(name));
    const isDraft = /^(kubeconfig|(cluster|node)\.json)\.\d+\.tmp$/.test(name);
    if (isCopy || isDraft) rmSync(join(folder.root, name));
  }
  const path = settings && folder.path(settings);
  if (path && (isClusterFile(path) || isJoinedNodeFile(path) || isBroken(path))) rmSync(path);
}
