import { messageOf, parseDuration } from '@coracle/api';
import { CLUSTER_NAME_ADVICE, CLUSTER_NAME_PATTERN, DataFolder, DEFAULT_NAME, nameConflict } from '@coracle/cluster';
import { InvalidArgumentError, Option } from 'commander';

export interface FolderOptions {
  dir?: string;
  name?: string;
  config?: string | false;
  /** What `choice.ts` has read of coracle.yaml or --config. */
  clusterFile?: { keys: { name?: string; dir?: string } };
}

/** A command that has this gets the other ways to choose a cluster too, in `choice.ts`. */
export class FolderOption extends Option {}

export function folderOption(): Option {
  const description = "the cluster's data folder (default: $CORACLE_DIR, or $XDG_STATE_HOME/coracle/NAME)";
  return new FolderOption('--dir <dir>', description).argParser(notEmpty);
}

export function clusterName(text: string): string {
  if (!CLUSTER_NAME_PATTERN.test(text)) throw new InvalidArgumentError(CLUSTER_NAME_ADVICE);
  return text;
}

/** An unset shell variable must not turn into the working directory, or into some default. */
export function notEmpty(text: string): string {
  if (text === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

/** $CORACLE_DIR, unless a typed --config says which cluster is meant. */
export function folderInEnvironment({ config, clusterFile }: FolderOptions): string | undefined {
  return config && (clusterFile?.keys.name || clusterFile?.keys.dir) ? undefined : process.env.CORACLE_DIR;
}

/** What was typed comes first, then the environment, then a file that was found. */
export function folderOf(options: FolderOptions): DataFolder {
  const { dir, name, clusterFile } = options;
  if (dir) return folderAt(dir, name);
  if (name) return DataFolder.named(name);
  const variable = folderInEnvironment(options);
  if (variable === '') throw new Error('CORACLE_DIR is empty. Unset it, or set it to a data folder.');
  const path = variable ?? clusterFile?.keys.dir;
  return path ? new DataFolder(path) : DataFolder.named(clusterFile?.keys.name ?? DEFAULT_NAME);
}

function folderAt(dir: string, name?: string): DataFolder {
  const folder = new DataFolder(dir);
  const conflict = name && nameConflict(folder.root, name);
  if (conflict) throw new Error(`${conflict}. Leave out --name or --dir.`);
  return folder;
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

export function duration(text: string): number {
  try {
    return parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error)}.`);
  }
}

/** The parser of an option that may be given several times. */
export function repeated<T>(parse: (text: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

/** The end of a command's help. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}
