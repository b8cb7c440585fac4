import { type Command, Option } from 'commander';
import { type ConnectionOptions, withCluster, withConnectionOptions } from '../explain/connection.ts';
import { duration, examples, notEmpty, repeated } from '../options.ts';
import { packagedFile } from '../packaged-file.ts';
import { interruption, printWarning } from '../terminal.ts';

interface ApplyOptions extends ConnectionOptions {
  filename?: string[];
  kustomize?: string;
  timeout: number;
}

export function addApplyCommand(program: Command): void {
  withConnectionOptions(program.command('apply'), "for objects that name no namespace (default: the context's)")
    .description('apply manifests, and follow them until they serve, or say what stops them')
    .option('-f, --filename <path>', 'a file, a folder, or - for standard input; may be repeated', repeated(String))
    .addOption(
      new Option('-k, --kustomize <dir>', 'a folder with a kustomization.yaml, which kubectl or kustomize builds')
        .argParser(notEmpty)
        .conflicts('filename'),
    )
    .addOption(
      new Option('--timeout <duration>', 'stop following after this long').argParser(duration).default(300_000, '5m'),
    )
    .addHelpText(
      'after',
      examples(
        `coracle apply -f ${packagedFile('examples', 'hello.yaml')}`,
        'coracle apply -k overlays/dev',
        'helm template ./chart | coracle apply -f -',
      ),
    )
    .action(async (options: ApplyOptions, command: Command) => {
      if (!options.filename && !options.kustomize) command.error('error: say what to apply, with -f or -k');
      const { buildKustomization, printDiagnoses, Rollout, readManifests } = await import('../explain/applying.ts');
      const connection = { ...options, onWarning: printWarning, announceOn: process.stdout };
      const troubles = await withCluster(connection, async (client, namespace, target) => {
        const { filename = [], kustomize } = options;
        const manifests = await (kustomize ? buildKustomization(kustomize) : readManifests(filename));
        const rollout = new Rollout(client, namespace, manifests, target);
        const { applied, refused } = await rollout.store(manifests, options.namespace);
        return refused.length > 0 ? refused : rollout.follow(applied, options.timeout, interruption());
      });
      printDiagnoses(troubles);
      if (troubles.length > 0) process.exitCode = 1;
    });
}
