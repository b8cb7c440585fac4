import { DataFolder } from '@coracle/cluster';
import { InvalidArgumentError, Option } from 'commander';

export interface FolderOptions {
  dir?: string;
}

export function folderOption(): Option {
  return new Option('--dir <dir>', "the cluster's data folder (default: $XDG_STATE_HOME/coracle/default)")
    .env('CORACLE_DIR')
    .argParser(notEmpty);
}

/** An unset shell variable must not turn into the working directory, or into some default. */
export function notEmpty(text: string): string {
  if (text === '') throw new InvalidArgumentError('It is empty.');
  return text;
}

export function folderOf({ dir }: FolderOptions): DataFolder {
  return new DataFolder(dir);
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

/** The parser of an option that may be given several times. */
export function repeated<T>(parse: (text: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

/** The end of a command's help. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}
