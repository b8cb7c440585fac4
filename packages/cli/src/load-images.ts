import { messageOf } from '@coracle/api';
import { type DataFolder, imageLoader, loadedImages } from '@coracle/cluster';
import { withProgress } from './progress.ts';
import { printable, say, table } from './terminal.ts';

async function reportUsers(folder: DataFolder, names: readonly string[], restart: boolean): Promise<void> {
  const { restarted, outdated } = await (await loadedImages()).followLoad(folder, names, restart);
  for (const { kind, namespace, name, obstacle } of restarted)
    say(`Restarted ${kind}/${name} in ${namespace}${obstacle ? `, but ${obstacle}` : ''}`);
  if (restart && restarted.length === 0) say('No running Deployment, StatefulSet or DaemonSet uses what was loaded.');
  if (outdated.length === 0) return;
  const rows = outdated.map(({ namespace, name, image }) => [namespace, name, image]);
  say(`\nThese pods still run the old image:\n${table([['NAMESPACE', 'POD', 'IMAGE'], ...rows])}`);
  say(
    restart
      ? 'Create them anew to change that.'
      : `To roll their workloads, load again with: ${folder.command('image load FILE --restart')}`,
  );
}

/** Loads each, and says what becomes of the pods that run an earlier build. */
export async function loadImages(folder: DataFolder, sources: readonly string[], restart = false): Promise<void> {
  const { loadImage } = await imageLoader();
  const loaded = new Set<string>();
  for (const source of sources) {
    for (const name of await withProgress((report) => loadImage(folder, source, report))) {
      say(`Loaded ${name}`);
      loaded.add(name);
    }
  }
  await reportUsers(folder, [...loaded], restart).catch((error) => {
    if (restart) throw new Error(`The load is done, but the restart is not: ${messageOf(error)}`);
    console.error(printable(`Cannot tell which pods still run an old image: ${messageOf(error)}`));
  });
}
