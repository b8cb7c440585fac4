import { writeFile } from 'node:fs/promises';
import { builtInImages, imageLoader } from '@coracle/cluster';
import type { Command } from 'commander';
import { examples, type FolderOptions, folderOf, folderOption } from '../options.ts';
import { outliveTerminal, printable } from '../terminal.ts';

export function addImageCommand(program: Command): void {
  const image = program.command('image').description('put images on the nodes without a registry');
  image
    .command('built-in <file>')
    .description('write the sandbox and hello images as an archive, for a containerd of your own')
    .option('--ingress', "write the Ingress proxy's image instead")
    .action(async (file: string, { ingress }: { ingress?: boolean }) => {
      const { buildBuiltInImages, buildIngressImage } = await builtInImages();
      await writeFile(file, await (ingress ? buildIngressImage() : buildBuiltInImages()));
    });
  image
    .command('load')
    .description('make an image available on every node, also on those added later')
    .argument('<file|name...>', 'an OCI or Docker archive, or an image of the local Docker')
    .addOption(folderOption())
    .addHelpText('after', examples('coracle image load app.tar', 'coracle image load my-app:dev'))
    .action(async (sources: string[], options: FolderOptions) => {
      outliveTerminal();
      const { loadImage } = await imageLoader();
      for (const source of sources) {
        for (const name of await loadImage(folderOf(options), source)) console.log(`Loaded ${printable(name)}`);
      }
    });
}
