import { messageOf } from '@coracle/api';
import type { Command } from 'commander';
import { type ConnectionOptions, withCluster, withConnectionOptions } from '../explain/connection.ts';
import { formatDiagnosis } from '../explain/diagnosis.ts';
import { examples } from '../options.ts';
import { paint, printable } from '../terminal.ts';

/** Scripts take 1 to mean "not healthy", so a failure of the command itself must differ. */
const OWN_FAILURE_EXIT_CODE = 2;

export function addWhyCommand(program: Command): void {
  withConnectionOptions(program.command('why'))
    .description('say how far an object has got, and what stops it')
    .argument('<kind/name>', 'a workload, pod or Service, even one whose creation was refused')
    .argument('[name]', 'the name, if the first argument is only the kind')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      '\nExits with 0 if it is healthy, 1 if it is stuck or on its way, and 2 if there is no telling.',
    )
    .addHelpText('after', examples('coracle why deployment/web', 'coracle why svc/web -n shop --json | jq .step'))
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : OWN_FAILURE_EXIT_CODE))
    .action(async (target: string, name: string | undefined, options: ConnectionOptions & { json?: boolean }) => {
      try {
        const { why } = await import('@coracle/journey');
        const diagnosis = await withCluster(options, (client, namespace) =>
          why(client, name ? `${target}/${name}` : target, namespace),
        );
        console.log(options.json ? JSON.stringify(diagnosis, null, 2) : formatDiagnosis(diagnosis));
        process.exitCode = diagnosis.healthy ? 0 : 1;
      } catch (error) {
        console.error(`${paint('red', 'error:', process.stderr)} ${printable(messageOf(error))}`);
        process.exitCode = OWN_FAILURE_EXIT_CODE;
      }
    });
}
