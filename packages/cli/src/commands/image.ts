import { writeFile } from 'node:fs/promises';
import { builtInImages, loadedImages } from '@coracle/cluster';
import type { Command } from 'commander';
import { loadImages } from '../load-images.ts';
import { examples, type FolderOptions, folderOf, folderOption } from '../options.ts';
import { outliveTerminal, say, table } from '../terminal.ts';

const shortId = (id: string) => id.replace('sha256:', '').slice(0, 12);
const size = (bytes: number) => (bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);

async function load(sources: string[], { restart = false, ...options }: FolderOptions & { restart?: boolean }) {
  outliveTerminal();
  const folder = folderOf(options);
  if (restart && folder.isJoined)
    throw new Error(
      'A joined machine may not restart workloads. Load without --restart, then use: kubectl rollout restart',
    );
  await loadImages(folder, sources, restart);
}

async function list(options: FolderOptions & { json?: boolean }): Promise<void> {
  const folder = folderOf(options);
  const images = await (await loadedImages()).listImages(folder);
  if (options.json) return console.log(JSON.stringify(images, null, 2));
  if (images.length === 0) return say(`No image has been loaded. Load one with: ${folder.command('image load FILE')}`);
  const rows = images.map((image) => [
    image.name,
    shortId(image.id),
    size(image.size),
    image.loadedAt.replace(/\.\d+/, ''),
    image.nodes.join(',') || '-',
  ]);
  say(table([['NAME', 'ID', 'SIZE', 'LOADED', 'NODES'], ...rows]));
}

async function remove(names: string[], options: FolderOptions): Promise<void> {
  outliveTerminal();
  for (const name of await (await loadedImages()).removeImages(folderOf(options), names)) say(`Removed ${name}`);
}

async function prune(options: FolderOptions): Promise<void> {
  outliveTerminal();
  const { builds, blobs, stoppedNodes } = await (await loadedImages()).pruneImages(folderOf(options));
  for (const { id, names } of builds) say(`Deleted ${shortId(id)}, an old build of ${names.join(', ')}`);
  if (blobs > 0) say(`Deleted ${blobs} stored ${blobs === 1 ? 'file' : 'files'} that no image has`);
  if (builds.length + blobs === 0) say('There is nothing to prune.');
  if (stoppedNodes.length > 0) say(`Stopped nodes keep their old builds: ${stoppedNodes.join(', ')}`);
}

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
    .option('--restart', 'roll the Deployments, StatefulSets and DaemonSets that use it')
    .addHelpText('after', examples('coracle image load app.tar', 'coracle image load my-app:dev --restart'))
    .action(load);
  image
    .command('list')
    .alias('ls')
    .description('list the loaded images')
    .addOption(folderOption())
    .option('--json', 'print JSON')
    .addHelpText('after', examples('coracle image list', "coracle image list --json | jq '.[].name'"))
    .action(list);
  image
    .command('remove')
    .alias('rm')
    .description('remove loaded images from every node, unless a pod uses them')
    .argument('<name...>', 'as a pod would name it')
    .addOption(folderOption())
    .addHelpText('after', examples('coracle image remove my-app:dev'))
    .action(remove);
  image
    .command('prune')
    .description('delete the builds that later loads have replaced, unless a container has them')
    .addOption(folderOption())
    .addHelpText('after', examples('coracle image prune'))
    .action(prune);
}
