import {
  type ComponentStatus,
  type DataFolder,
  inspectStorage,
  machinePortsOf,
  type StorageReport,
  status,
} from '@coracle/cluster';
import type { Command } from 'commander';
import { describeMachinePorts } from '../machine-ports.ts';
import { examples, type FolderOptions, folderOf, folderOption } from '../options.ts';
import { paint, printable, table } from '../terminal.ts';

function row({ name, pid, ready }: ComponentStatus): string[] {
  if (pid === null) return [name, '-', paint('red', 'not running')];
  return [name, String(pid), ready ? paint('green', 'ready') : paint('yellow', 'not ready')];
}

/** A component that cannot store what it is given is not ready, whatever its health check says. */
function withoutRoom(components: ComponentStatus[], { problems }: StorageReport): ComponentStatus[] {
  const has = (reason: string) => problems.some((problem) => problem.reason === reason);
  const isStuck = (name: string) =>
    (has('DiskFull') && /^(etcd|containerd)\b/.test(name)) || (has('EtcdFull') && /^etcd\b/.test(name));
  return components.map((component) => (isStuck(component.name) ? { ...component, ready: false } : component));
}

function printStorage(folder: DataFolder, { problems, orphanedVolumes }: StorageReport): void {
  for (const { message } of problems) console.log(`\n${paint('red', printable(message))}`);
  if (orphanedVolumes.length === 0) return;
  const rows = orphanedVolumes.map(({ name, node, claim = '-' }) => [name, node, claim].map(printable));
  console.log(`\n${table([['ORPHANED VOLUME', 'NODE', 'CLAIM'], ...rows])}\n`);
  console.log('No PersistentVolume names these. Their data is kept, and a snapshot that has them finds it again.');
  console.log(`Delete it for good with: ${folder.command('volume prune')}`);
}

export function addStatusCommand(program: Command): void {
  program
    .command('status')
    .description("list a local cluster's processes, any lack of space, and orphaned volumes")
    .addOption(folderOption())
    .option('--json', "print JSON, with the supervisors and the nodes' init processes too")
    .addHelpText('after', examples('coracle status', "coracle status --json | jq '.components[].pid'"))
    .action(async (options: FolderOptions & { json?: boolean }) => {
      const folder = folderOf(options);
      const probed = await status(folder);
      const storage = await inspectStorage(folder);
      const components = withoutRoom(probed, storage);
      const ports = components.length > 0 ? machinePortsOf(folder) : {};
      if (options.json) {
        const findings = Object.entries(storage).filter(([, list]) => list.length > 0);
        return console.log(JSON.stringify({ components, ...ports, ...Object.fromEntries(findings) }, null, 2));
      }
      const shown = components.filter(({ name }) => !/^(supervisor|init)\//.test(name));
      if (shown.length === 0) console.log(`The cluster is stopped. Resume it with: ${folder.resumeCommand}`);
      else console.log(table([['NAME', 'PID', 'STATE'], ...shown.map(row)]));
      if (ports.published || ports.registry) console.log(`\n${describeMachinePorts(ports).join('\n')}`);
      printStorage(folder, storage);
    });
}
