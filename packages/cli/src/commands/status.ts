import { type ComponentStatus, status } from '@coracle/cluster';
import type { Command } from 'commander';
import { examples, type FolderOptions, folderOf, folderOption } from '../options.ts';
import { paint, table } from '../terminal.ts';

function row({ name, pid, ready }: ComponentStatus): string[] {
  if (pid === null) return [name, '-', paint('red', 'not running')];
  return [name, String(pid), ready ? paint('green', 'ready') : paint('yellow', 'not ready')];
}

export function addStatusCommand(program: Command): void {
  program
    .command('status')
    .description("list a local cluster's processes")
    .addOption(folderOption())
    .option('--json', "print JSON, with the supervisors and the nodes' init processes too")
    .addHelpText('after', examples('coracle status', "coracle status --json | jq '.components[].pid'"))
    .action(async (options: FolderOptions & { json?: boolean }) => {
      const folder = folderOf(options);
      const components = await status(folder);
      const shown = components.filter(({ name }) => !/^(supervisor|init)\//.test(name));
      if (options.json) console.log(JSON.stringify({ components }, null, 2));
      else if (shown.length === 0) console.log(`The cluster is stopped. Resume it with: ${folder.resumeCommand}`);
      else console.log(table([['NAME', 'PID', 'STATE'], ...shown.map(row)]));
    });
}
