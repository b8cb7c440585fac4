// The command line as Kubernetes' programs read it: a flag may be repeated, and `_` stands for `-` in its name.

export interface GoFlag {
  /** It needs no value, and never takes the next word as one. */
  readonly isSwitch?: boolean;
}

export function parseBoolean(text: string): boolean {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  if (/^(0|f|F|false|False|FALSE)$/.test(text)) return false;
  throw new Error(`${JSON.stringify(text)} is not true or false`);
}

/** Each flag's values, in the order given. A flag that is not in `known` is refused. */
export function readGoFlags(args: readonly string[], known: ReadonlyMap<string, GoFlag>): Map<string, string[]> {
  const given = new Map<string, string[]>();
  const words = args.values();
  for (const word of words) {
    // envtest's templates leave an empty word where a flag is not wanted.
    if (word === '') continue;
    const [, spelled, inline] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? /^-(v)=?(\d+)?$/.exec(word) ?? [];
    if (!spelled) throw new Error(`${JSON.stringify(word)} is not a flag`);
    const name = spelled.replaceAll('_', '-');
    const flag = known.get(name);
    if (!flag) throw new Error(`--${name}: Coracle cannot honour this flag. --help lists those that it can.`);
    const value = inline ?? (flag.isSwitch ? 'true' : words.next().value);
    if (value === undefined) throw new Error(`--${name} needs a value`);
    given.set(name, [...(given.get(name) ?? []), value]);
  }
  return given;
}
