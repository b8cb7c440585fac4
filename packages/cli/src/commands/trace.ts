import { type Command, Option } from 'commander';
import { type ConnectionOptions, withCluster, withConnectionOptions } from '../explain/connection.ts';
import { formatTree } from '../explain/tree.ts';
import { examples } from '../options.ts';
import { paint } from '../terminal.ts';

export function addTraceCommand(program: Command): void {
  withConnectionOptions(program.command('trace'))
    .description('show a change to an object and all that followed from it')
    .argument('<kind/name>', 'any object, even one that has just been deleted')
    .argument('[name]', 'the name, if the first argument is only the kind')
    .option('--change <id>', 'one that `coracle history` lists (default: the latest that somebody asked for)')
    .option('--json', 'print JSON, in which each change names its parent')
    .addOption(new Option('--otlp', 'print OpenTelemetry spans as OTLP/JSON').conflicts('json'))
    .addHelpText('after', examples('coracle trace deployment/web', 'coracle trace deployment/web --otlp > spans.json'))
    .action(
      async (
        target: string,
        name: string | undefined,
        options: ConnectionOptions & { change?: string; json?: boolean; otlp?: boolean },
      ) => {
        const { trace, toOtlp, toTree, caveatsOf } = await import('@coracle/journey');
        const found = await withCluster(options, (client, namespace) =>
          trace(client, name ? `${target}/${name}` : target, namespace, options.change),
        );
        if (options.otlp) console.log(JSON.stringify(toOtlp(found)));
        else if (options.json) console.log(JSON.stringify(found, null, 2));
        else
          console.log(
            [formatTree(toTree(found)), ...caveatsOf(found).map((caveat) => paint('dim', caveat))].join('\n'),
          );
      },
    );
}
