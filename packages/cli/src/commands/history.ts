import type { Command } from 'commander';
import { type ConnectionOptions, withCluster, withConnectionOptions } from '../explain/connection.ts';
import { examples } from '../options.ts';

interface HistoryOptions extends ConnectionOptions {
  json?: boolean;
  status?: boolean;
}

export function addHistoryCommand(program: Command): void {
  withConnectionOptions(program.command('history'))
    .description('list who changed what in an object, when and why')
    .argument('<kind/name>', 'any object, even one that has just been deleted')
    .argument('[name]', 'the name, if the first argument is only the kind')
    .option('--status', 'show each change of the status too')
    .option('--json', 'print JSON, with the changes of the status')
    .addHelpText('after', examples('coracle history deployment/web', 'coracle trace deployment/web --change ID'))
    .action(async (target: string, name: string | undefined, options: HistoryOptions) => {
      const { history } = await import('@coracle/journey');
      const { formatHistory } = await import('../explain/history.ts');
      const found = await withCluster(options, (client, namespace) =>
        history(client, name ? `${target}/${name}` : target, namespace),
      );
      console.log(options.json ? JSON.stringify(found, null, 2) : formatHistory(found, options.status ?? false));
    });
}
