import { once } from 'node:events';
import type { Command } from 'commander';
import { aimed } from '../explain/aim.ts';
import { type ConnectionOptions, withCluster, withConnectionOptions } from '../explain/connection.ts';
import { examples, wholeNumber } from '../options.ts';
import { interruption } from '../terminal.ts';

export function addUiCommand(program: Command): void {
  withConnectionOptions(program.command('ui'), 'show only this namespace (default: all that you may see)')
    .description('serve a live, read-only page of workloads, nodes and traces')
    .option('--port <port>', 'on 127.0.0.1 (default: a free one)', wholeNumber)
    .option('--json', 'print the URL as JSON')
    .addHelpText('after', examples('coracle ui', 'coracle ui -n shop --port 8001'))
    .action(async (options: ConnectionOptions & { port?: number; json?: boolean }) => {
      const { serveUi } = await import('@coracle/journey');
      const signal = interruption();
      await withCluster(options, async (client, _, target) => {
        const aim = <T>(found: T) => aimed(found, target);
        const url = await serveUi(client, { port: options.port ?? 0, namespace: options.namespace, aim, signal });
        console.log(
          options.json
            ? JSON.stringify({ url })
            : `${url}\nWhoever has this URL sees what you may see. Ctrl-C stops it.`,
        );
        if (!signal.aborted) await once(signal, 'abort');
      });
    });
}
