import { delimiter, join, resolve } from 'node:path';
import {
  COMPONENT_KINDS,
  type ComponentFlags,
  type ComponentKind,
  type DataFolder,
  type LocalCluster,
  type Mount,
  machinePortsOf,
  type OptionalComponent,
  shellWord,
  storageProblems,
  up,
  userHome,
} from '@coracle/cluster';
import { type Command, InvalidArgumentError } from 'commander';
import { describeMachinePorts } from '../machine-ports.ts';
import { examples, type FolderOptions, folderOf, folderOption, repeated, wholeNumber } from '../options.ts';
import { paint, printable, terminalCaller } from '../terminal.ts';

interface ComponentFlag {
  kind: ComponentKind;
  flag: string;
}

interface UpFlags extends FolderOptions {
  nodes?: number;
  simulatedNodes?: number;
  replicas?: number;
  port?: number;
  listen?: string;
  mount?: Mount[];
  registryMirror?: string;
  publish?: string[];
  registry?: number | boolean;
  flag?: ComponentFlag[];
  without?: OptionalComponent[];
  mergeKubeconfig?: boolean;
}

function parseMount(text: string): Mount {
  const [source = '', target = resolve(source), ...rest] = text.split(':');
  if (!source || rest.length > 0) throw new InvalidArgumentError('Use FOLDER or FOLDER:PATH-ON-NODES.');
  return { source, target };
}

/** The empty string adds nothing, so alone it asks for an empty list. */
const addPublished = (text: string, earlier: string[] = []) => (text ? [...earlier, text] : earlier);

function parseFlag(text: string): ComponentFlag {
  const kind = COMPONENT_KINDS.find((candidate) => text.startsWith(`${candidate}:`));
  if (!kind)
    throw new InvalidArgumentError(
      `Use COMPONENT:NAME=VALUE, where COMPONENT is one of ${COMPONENT_KINDS.join(', ')}.`,
    );
  return { kind, flag: text.slice(kind.length + 1).replace(/^-*/, '') };
}

function groupFlags(flags: readonly ComponentFlag[] = []): ComponentFlags {
  const grouped: ComponentFlags = {};
  for (const { kind, flag } of flags) grouped[kind] = [...(grouped[kind] ?? []), ...(flag ? [`--${flag}`] : [])];
  return grouped;
}

function parseWithout(text: string): OptionalComponent[] {
  return text
    .split(',')
    .filter(Boolean)
    .map((name) => {
      if (name === 'scheduler' || name === 'controller-manager') return name;
      throw new InvalidArgumentError('Only scheduler and controller-manager can be left out.');
    });
}

/** The file that kubectl would write to, unless that is the cluster's own. */
function userKubeconfigPath(folder: DataFolder): string {
  const listed = (process.env.KUBECONFIG ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((path) => resolve(path));
  return listed.find((path) => path !== folder.kubeconfig) ?? join(userHome(), '.kube/config');
}

function summary({ folder, config }: LocalCluster): string {
  const simulated = config.simulatedNodes > 0 ? ` and ${config.simulatedNodes} simulated` : '';
  const nodes = `${config.nodes.length} ${config.nodes.length === 1 ? 'node' : 'nodes'}${simulated}`;
  const merged = config.mergedKubeconfig
    ? `It is also the context ${folder.contextName} in ${config.mergedKubeconfig}.\n`
    : '';
  const ports = describeMachinePorts(machinePortsOf(folder)).map((line) => `${line}\n`);
  return `${paint('green', 'The cluster is ready')}, with ${nodes}, after ${process.uptime().toFixed(1)} s.

  export KUBECONFIG=${shellWord(folder.kubeconfig)}

${ports.join('')}${merged}Stop it with: ${folder.command('down')}`;
}

export function addUpCommand(program: Command): void {
  program
    .command('up')
    .summary('start a local cluster, or resume it')
    .description(
      'Starts a cluster in the background and returns when it is ready. An existing cluster keeps its objects, and the options that you leave out.',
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
      repeated(parseMount),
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
    .option('--flag <component:name=value>', 'pass a flag to a component; repeatable', repeated(parseFlag))
    .option('--without <components>', 'leave out scheduler or controller-manager, to run your own', parseWithout)
    .addHelpText(
      'after',
      examples(
        'coracle up',
        'coracle up --nodes 0 --simulated-nodes 100',
        'coracle up --dir /var/tmp/second --mount ./site:/site',
        'coracle up --publish 8080:80 --publish 5432:30432 --registry',
        'coracle up --flag apiserver:token-auth-file=$PWD/tokens.csv',
      ),
    )
    .action(async ({ mount, flag, ...options }: UpFlags) => {
      const folder = folderOf(options);
      const mergeInto = options.mergeKubeconfig ? userKubeconfigPath(folder) : undefined;
      const isResumed = folder.holdsCluster();
      const cluster = await up(
        folder,
        { ...options, mounts: mount, flags: groupFlags(flag), mergeInto },
        terminalCaller(),
      );
      console.log(summary(cluster));
      for (const { message } of isResumed ? await storageProblems(folder) : [])
        console.error(`\n${paint('yellow', 'Warning:', process.stderr)} ${printable(message)}`);
    });
}
