import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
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
        if (!output) return void process.stdout.write(text);
        await mkdir(dirname(output), { recursive: true });
        await writeFile(output, text);
      } catch (cause) {
        throw new Error(printable(messageOf(cause)), { cause });
      }
    });
}
