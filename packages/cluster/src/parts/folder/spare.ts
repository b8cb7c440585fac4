// The settings of a folder cannot be worked out from its other files, so they are kept twice.
import { renameSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { writeDurably } from '../../system/files.ts';
import { readText } from './evidence.ts';
import { letOwnerRead } from './owner.ts';

export const spareOf = (path: string) => join(dirname(path), `.${basename(path)}.spare`);

export function writeWithSpare(path: string, settings: object): void {
  const text = `${JSON.stringify(settings, null, 2)}\n`;
  // What is unchanged is not written, so that going back to it works on a full disk.
  for (const file of [path, spareOf(path)]) {
    if (readText(file) !== text) writeDurably(file, text);
    letOwnerRead({ root: dirname(path) }, file);
  }
}

/** `parse` throws a SyntaxError for damage. That of the file itself is thrown on if the spare is no better. */
export function readWithSpare<T>(path: string, parse: (text: string) => T): T | undefined {
  const [own, spare] = [() => tryToRead(path, parse), () => tryToRead(spareOf(path), parse)];
  const { value, damage } = own();
  const found = value ?? spare().value;
  if (damage && !found) throw damage;
  return found;
}

/** Puts the spare in the place of a file that is missing or damaged. Returns what to tell the user if it did. */
export function repairFromSpare(path: string, parse: (text: string) => object): string | undefined {
  const { value, damage } = tryToRead(path, parse);
  const spare = value ? undefined : tryToRead(spareOf(path), parse).value;
  if (!spare) return undefined;
  if (damage) renameSync(path, `${path}.damaged`);
  writeWithSpare(path, spare);
  return damage
    ? `${path} could not be read (${damage.message}), so its last good version is back. The other is ${basename(path)}.damaged.`
    : `${path} was missing, so its last good version is back.`;
}

function tryToRead<T>(path: string, parse: (text: string) => T): { value?: T; damage?: SyntaxError } {
  const text = readText(path);
  try {
    return text === undefined ? {} : { value: parse(text) };
  } catch (error) {
    if (error instanceof SyntaxError) return { damage: error };
    throw error;
  }
}
