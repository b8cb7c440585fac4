import { existsSync, readdirSync } from 'node:fs';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { messageOf } from '@coracle/api';
import {
  type DataFolder,
  DEFAULT_NAME,
  type LocalCluster,
  machinePortsOf,
  nameConflict,
  type OptionalComponent,
  shellWord,
  storageProblems,
  up,
  userHome,
} from '@coracle/cluster';
import { type Command, InvalidArgumentError } from 'commander';
import { mergeSettings, type Settings, stillInForce } from '../file/merge.ts';
import { notice } from '../file/notice.ts';
import type { ClusterFile } from '../file/read.ts';
import { describeMachinePorts } from '../machine-ports.ts';
import { duration, examples, folderInEnvironment, folderOf, folderOption, repeated, wholeNumber } from '../options.ts';
import { paint, printable, terminalCaller } from '../terminal.ts';
import { parseFlag, parseMount } from '../up-values.ts';

interface UpFlags extends Omit<Settings, 'mounts' | 'flags'> {
  mount?: Settings['mounts'];
  flag?: Settings['flags'];
  clusterFile?: ClusterFile;
}

const DEFAULT_TIMEOUT_MS = 300_000;

const SAMPLE_FILE = `
A coracle.yaml has these options as keys, in camel case, and what to put in the cluster:
  name: shop
  nodes: [{}, {labels: {pool: batch}, taints: ['pool=batch:NoSchedule']}]
  publish: ['8080:80']
  mounts: ['./site:/site']
  images: ['shop:dev']
  manifests: [./k8s]`;

/** The empty string adds nothing, so alone it asks for an empty list. */
const addPublished = (text: string, earlier: string[] = []) => (text ? [...earlier, text] : earlier);

function parseWithout(text: string): OptionalComponent[] {
  return text
    .split(',')
    .filter(Boolean)
    .map((name) => {
      if (name === 'scheduler' || name === 'controller-manager') return name;
      throw new InvalidArgumentError('Only scheduler and controller-manager can be left out.');
    });
}

/** The file that kubectl would write to, unless that is a local cluster's own, which each `up` writes anew. */
function userKubeconfigPath(folder: DataFolder): string {
  const listed = (process.env.KUBECONFIG ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((path) => resolve(path));
  const isClusterOwn = (path: string) =>
    path === folder.kubeconfig || (basename(path) === 'kubeconfig' && existsSync(join(dirname(path), 'cluster.json')));
  return listed.find((path) => !isClusterOwn(path)) ?? join(userHome(), '.kube/config');
}

function mergeTarget(folder: DataFolder, isWanted?: boolean): string | undefined {
  if (isWanted === undefined) return undefined;
  return isWanted ? userKubeconfigPath(folder) : '';
}

function directions({ folder, config }: LocalCluster): string {
  const merged = config.mergedKubeconfig
    ? `It is also the context ${folder.contextName} in ${config.mergedKubeconfig}.\n`
    : '';
  const ports = describeMachinePorts(machinePortsOf(folder)).map((line) => `${line}\n`);
  return `  export KUBECONFIG=${shellWord(folder.kubeconfig)}

${ports.join('')}${merged}Stop it with: ${folder.command('down')}`;
}

function summary(cluster: LocalCluster): string {
  const { folder, config } = cluster;
  const simulated = config.simulatedNodes > 0 ? ` and ${config.simulatedNodes} simulated` : '';
  const nodes = `${config.nodes.length} ${config.nodes.length === 1 ? 'node' : 'nodes'}${simulated}`;
  const subject = folder.name && folder.name !== DEFAULT_NAME ? `The cluster ${folder.name}` : 'The cluster';
  const seconds = process.uptime().toFixed(1);
  return `${paint('green', `${subject} is ready`)}, with ${nodes}, after ${seconds} s.\n\n${directions(cluster)}`;
}

/** `up` closes its folder to other users, which a file must not be able to ask for `/etc` or the project itself. */
function checkFolderOfFile(folder: DataFolder, origin: string): void {
  if (!existsSync(folder.root) || folder.holdsCluster() || readdirSync(folder.root).length === 0) return;
  throw new Error(
    `${origin} names ${folder.root} as dir, which holds other files. Choose a new folder, or give it as --dir.`,
  );
}

/** Another folder may have the file's name, as when --dir asks for a second cluster like the first. */
function nameFor(folder: DataFolder, name: string | undefined): string | undefined {
  const conflict = name && nameConflict(folder.root, name);
  if (!conflict) return name;
  console.error(printable(`${conflict}, so the file's name is not used.`));
  return undefined;
}

function tellOfExtraNodes({ folder, config }: LocalCluster, wanted: Settings['nodes'] = config.nodes.length): void {
  const extra = Array.isArray(wanted)
    ? config.nodes.filter(({ name }) => !wanted.some((each) => each.name === name))
    : config.nodes.slice(wanted);
  for (const { name } of extra)
    console.error(
      `Node ${name} is not in the file, and stays. This deletes it with its volumes: ${folder.command(`node remove ${name}`)}`,
    );
}

async function runUp({ mount, flag, clusterFile, ...options }: UpFlags): Promise<void> {
  const typed = { ...options, mounts: mount, flags: flag };
  const folder = folderOf({ ...options, clusterFile });
  if (clusterFile) {
    const { origin, keys } = clusterFile;
    const dir = options.dir || options.name || folderInEnvironment({ ...options, clusterFile }) ? undefined : keys.dir;
    if (dir) checkFolderOfFile(folder, origin);
    console.error(printable(notice(origin, { ...stillInForce(keys, typed), dir }, process.getuid?.() === 0)));
  }
  const settings = mergeSettings(typed, clusterFile?.keys);
  const { images = [], manifests = [], timeout = DEFAULT_TIMEOUT_MS, mergeKubeconfig } = settings;
  const contents = images.length + manifests.length > 0 ? await import('../file/contents.ts') : undefined;
  const lots = (await contents?.readContents(images, manifests)) ?? [];

  const mergeInto = mergeTarget(folder, mergeKubeconfig);
  const isResumed = folder.holdsCluster();
  const caller = terminalCaller();
  const cluster = await up(folder, { ...settings, name: nameFor(folder, settings.name), mergeInto }, caller);
  if (options.nodes === undefined) tellOfExtraNodes(cluster, clusterFile?.keys.nodes);
  try {
    await contents?.fill(folder, { images, lots, timeoutMs: timeout }, caller.signal);
  } catch (error) {
    throw new Error(`${messageOf(error)}\nThe cluster keeps running.\n\n${directions(cluster)}`, { cause: error });
  }
  console.log(summary(cluster));
  for (const { message } of isResumed ? await storageProblems(folder) : [])
    console.error(`\n${paint('yellow', 'Warning:', process.stderr)} ${printable(message)}`);
}

export function addUpCommand(program: Command): void {
  program
    .command('up')
    .summary('start a local cluster, or resume it')
    .description(
      'Starts a cluster in the background and returns when it is ready. An existing cluster keeps its objects, and the options that you leave out. Options win over those in ./coracle.yaml.',
    )
    .addOption(folderOption())
    .option('--nodes <count>', 'nodes that run real containers; 0 needs no root (default: 2)', wholeNumber)
    .option('--simulated-nodes <count>', 'nodes that only pretend to run their pods (default: 0)', wholeNumber)
    .option('--replicas <count>', 'copies of etcd and of each control plane component (default: 1)', wholeNumber)
    .option('--port <port>', "the API server's port (default: a free one)", wholeNumber)
    .option('--listen <address>', 'also serve the API at this address of the machine, so that others can join')
    .option(
      '--mount <folder[:path]>',
      "share a folder with the nodes' hostPath volumes; repeatable",
      repeated((text) => parseMount(text)),
    )
    .option(
      '--publish <[address:]port:target>',
      'forward a port of the machine (on 127.0.0.1) to a node port, a host port, or the Ingress (80, 443); repeatable, and "" for none',
      addPublished,
    )
    .option(
      '--registry [port]',
      'run an image registry at localhost:PORT, for the nodes to pull from (default: 5000)',
      wholeNumber,
    )
    .option('--no-registry', 'stop the registry, and keep its images')
    .option('--registry-mirror <url>', 'a registry that nodes ask first for images')
    .option('--merge-kubeconfig', 'add the cluster to your own kubeconfig, as its current context')
    .option('--no-merge-kubeconfig', 'take it out again')
    .option('--flag <component:name=value>', 'pass a flag to a component; repeatable', repeated(parseFlag))
    .option('--without <components>', 'leave out scheduler or controller-manager, to run your own', parseWithout)
    .option('--timeout <duration>', "how long to wait for the file's manifests (default: 5m)", duration)
    .addHelpText(
      'after',
      examples(
        'coracle up',
        'coracle up --nodes 0 --simulated-nodes 100',
        'coracle up --name second --mount ./site:/site',
        'coracle up --publish 8080:80 --publish 5432:30432 --registry',
        'coracle up --flag apiserver:token-auth-file=$PWD/tokens.csv',
      ),
    )
    .addHelpText('after', SAMPLE_FILE)
    .action(runUp);
}
