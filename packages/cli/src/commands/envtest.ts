import { ClusterError, envtestAssets } from '@coracle/cluster';
import type { Command } from 'commander';
import { examples, wholeNumber } from '../options.ts';

export function addEnvtestCommand(program: Command): void {
  program
    .command('envtest')
    .description("print a folder for KUBEBUILDER_ASSETS, so that Go's envtest starts Coracle")
    .option('--controllers', 'also run the controllers and the scheduler')
    .option('--simulated-nodes <count>', 'with --controllers: nodes whose pods become Ready (default: 1)', wholeNumber)
    .addHelpText(
      'after',
      examples(
        'KUBEBUILDER_ASSETS="$(coracle envtest)" go test ./...',
        'KUBEBUILDER_ASSETS="$(coracle envtest --controllers --simulated-nodes 3)" go test ./...',
      ),
    )
    .action(async ({ controllers, simulatedNodes }: { controllers?: boolean; simulatedNodes?: number }) => {
      if (simulatedNodes !== undefined && !controllers)
        throw new ClusterError('--simulated-nodes needs --controllers, or no pod would be placed on them.');
      console.log(await envtestAssets(controllers ? { simulatedNodes } : undefined));
    });
}
