/** Linux starts no program whose arguments and environment are larger together, given the usual 8 MiB stack. */
const MAX_BYTES = 2 * 1024 * 1024;
/** Linux also counts a pointer and a terminator for each string. */
const BYTES_PER_STRING = 9;

/**
 * A container's environment variables, which its other variables, command and arguments can name as `$(NAME)`.
 *
 * Twenty variables that each name the one before twice make a megabyte of one byte. So whatever is defined or
 * expanded here draws on one allowance, before it is put together.
 */
export class Variables {
  readonly #values = new Map<string, string>();
  #bytesLeft = MAX_BYTES;

  entries(): [string, string][] {
    return [...this.#values];
  }

  /** Defines a variable with exactly this value. */
  set(name: string, value: string): void {
    this.#spend(`${name}=${value}`, BYTES_PER_STRING);
    this.#values.set(name, value);
  }

  /** Defines a variable whose value may name those before it. */
  setExpanded(name: string, text: string): void {
    this.#spend(`${name}=`);
    this.#values.set(name, this.expand(text));
  }

  /** Replaces each `$(NAME)` that is defined, and leaves the others. `$$` is a plain `$`. */
  expand(text: string): string {
    this.#spend('', BYTES_PER_STRING);
    return piecesOf(text)
      .map(({ name, literal }) => this.#spend(name === undefined ? literal : (this.#values.get(name) ?? literal)))
      .join('');
  }

  /** The variables that a text names and that are empty or not defined. */
  missingIn(text: string): string[] {
    return piecesOf(text).flatMap(({ name }) => (name === undefined || this.#values.get(name) ? [] : name));
  }

  #spend(text: string, overhead = 0): string {
    this.#bytesLeft -= Buffer.byteLength(text) + overhead;
    if (this.#bytesLeft >= 0) return text;
    throw new Error(
      'the environment and arguments come to more than 2 MiB, which is all that Linux gives a program. ' +
        'Put large values in a volume. If the namespace has thousands of Services, set enableServiceLinks to false',
    );
  }
}

/** A stretch of text. It has a name if it refers to a variable. */
interface Piece {
  literal: string;
  name?: string;
}

function piecesOf(text: string): Piece[] {
  // After the last `)` no reference can close. Looking for one there, from each `$(`, would take quadratic time.
  const end = text.lastIndexOf(')') + 1;
  const [head, tail] = [text.slice(0, end), text.slice(end)];
  const pieces = Array.from(
    head.matchAll(/\$\(([^)]*)\)|\$\$?|[^$]+/g),
    ([literal, name]): Piece => (name === undefined ? plain(literal) : { literal, name }),
  );
  return [...pieces, plain(tail)];
}

const plain = (text: string): Piece => ({ literal: text.replaceAll('$$', () => '$') });
