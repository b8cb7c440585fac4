// A diagnosis suggests commands that name no cluster. Pasted as they are, they would act on whichever one kubectl or
// coracle takes by default, which need not be the one that was asked.
import { dirname, resolve } from 'node:path';
import { DataFolder, listClusters, shellWord } from '@coracle/cluster';

export interface Target {
  /** The context that was used, and the file that has it. */
  origin?: { context: string; file: string };
  /** Set unless kubectl finds the cluster by itself. */
  kubeconfig?: string;
  context?: string;
}

/** kubectl, alone or fed by an `echo` of one quoted word. */
const KUBECTL = /^(?:echo '(?:[^']|'\\'')*' \| )?kubectl(?= )/;
const ASKS_THE_API = /^coracle (why|trace|history) /;

function choosingFlags({ kubeconfig, context }: Target): string {
  const isDefault = !kubeconfig || resolve(kubeconfig) === resolve(process.env.KUBECONFIG ?? '');
  const file = isDefault ? '' : ` --kubeconfig ${shellWord(kubeconfig)}`;
  return context ? `${file} --context ${shellWord(context)}` : file;
}

function localFolder({ origin }: Target): DataFolder | undefined {
  if (!origin) return undefined;
  const beside = new DataFolder(dirname(origin.file));
  if (beside.kubeconfig === new DataFolder(origin.file).root && beside.holdsCluster()) return beside;
  const named = listClusters().find(({ context }) => context === origin.context);
  return named && new DataFolder(named.dir);
}

export function aimCommand(command: string, target: Target): string {
  if (KUBECTL.test(command)) return command.replace(KUBECTL, (start) => start + choosingFlags(target));
  if (ASKS_THE_API.test(command)) return command + choosingFlags(target);
  if (!command.startsWith('coracle ')) return command;
  return localFolder(target)?.command(command.slice('coracle '.length)) ?? `${command} --name NAME`;
}

/** A copy of a diagnosis, or of several, whose suggested commands act on `target`. */
export function aimed<T>(found: T, target: Target): T {
  return JSON.parse(JSON.stringify(found), (key, item) =>
    key === 'commands' && Array.isArray(item) ? item.map((command) => aimCommand(command, target)) : item,
  );
}
