import { listClusters } from '@coracle/cluster';
import type { Command } from 'commander';
import { examples } from '../options.ts';
import { printable, table } from '../terminal.ts';

export function addListCommand(program: Command): void {
  program
    .command('list')
    .description('list your local clusters that have a name')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('coracle list', "coracle list --json | jq -r '.[] | select(.running).name'"))
    .action(({ json }: { json?: boolean }) => {
      const clusters = listClusters({ notify: (message) => console.error(printable(message)) });
      if (json) return console.log(JSON.stringify(clusters, null, 2));
      if (clusters.length === 0) return console.log('There are no clusters. Start one with: coracle up');
      const rows = clusters.map(({ name, running, context, kubeconfig }) => [
        name,
        running ? 'running' : 'stopped',
        context,
        printable(kubeconfig),
      ]);
      console.log(table([['NAME', 'STATE', 'CONTEXT', 'KUBECONFIG'], ...rows]));
    });
}
