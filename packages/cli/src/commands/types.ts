import { writeFile } from 'node:fs/promises';
import { messageOf } from '@coracle/api';
import type { Command } from 'commander';
import { examples, notEmpty } from '../options.ts';
import { printable } from '../terminal.ts';

export function addTypesCommand(program: Command): void {
  program
    .command('types')
    .description('write TypeScript types and a Resource for each CustomResourceDefinition')
    .argument('<path...>', 'a file, a folder, or - for standard input')
    .option('-o, --output <file>', 'write to this file, and not to standard output', notEmpty)
    .addHelpText(
      'after',
      examples('coracle types crd.yaml -o website.generated.ts', 'kubectl get crds -o yaml | coracle types -'),
    )
    .action(async (paths: string[], { output }: { output?: string }) => {
      const [{ readManifests }, { readDefinitions }, { generateTypes }] = await Promise.all([
        import('@coracle/client/manifests'),
        import('../types/definitions.ts'),
        import('../types/type-generator.ts'),
      ]);
      try {
        const text = await generateTypes(readDefinitions(await readManifests(paths)));
        if (output) await writeFile(output, text);
        else process.stdout.write(text);
      } catch (cause) {
        throw new Error(printable(messageOf(cause)), { cause });
      }
    });
}
