import { readFileSync } from 'node:fs';
import { decodeText, messageOf } from '@coracle/api';
import type { FlagType } from '@coracle/component';

/** A flag that names a text file, in any encoding and line ending that editors save. A fault stops the start. */
export function parsedFile<T>(parse: (text: string) => T): FlagType<T> {
  return {
    placeholder: 'file',
    parse(path) {
      try {
        return parse(decodeText(readFileSync(path)).replace(/\r\n?/g, '\n'));
      } catch (error) {
        throw new Error(`${path}: ${messageOf(error)}`, { cause: error });
      }
    },
  };
}
