import type { Definition } from './definitions.ts';

export interface Names {
  /** `NetworkPolicy` */
  type: string;
  /** `NetworkPolicies` */
  resource: string;
}

/** `cert-manager.io` gives `CertManagerIo`. */
export function pascalCase(text: string): string {
  const words = text.split(/[^A-Za-z0-9]+/);
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join('');
}

/** A plural has no capitals, so it takes those of the kind for as long as the two agree. */
function pluralName({ kind, plural }: Definition): string {
  let shared = 0;
  while (shared < kind.length && kind[shared]?.toLowerCase() === plural[shared]) shared++;
  return pascalCase(kind.slice(0, shared) + plural.slice(shared));
}

/** Gives out the names of one file. */
export class Namer {
  readonly #all: readonly Definition[];
  readonly #types = new Set<string>();
  readonly #resources = new Set<string>();

  constructor(all: readonly Definition[]) {
    this.#all = all;
  }

  /** A version other than the main one is named after the kind, and so is the group if two have that kind. */
  namesOf(definition: Definition): Names {
    const { group, version, kind, isMain } = definition;
    const isShared = this.#all.some((other) => other.kind === kind && other.group !== group);
    const suffix = (isShared ? pascalCase(group) : '') + (isMain ? '' : pascalCase(version));
    return {
      type: this.typeName(pascalCase(kind) + suffix),
      resource: unused(pluralName(definition) + suffix, this.#resources),
    };
  }

  typeName(wanted: string): string {
    return unused(wanted, this.#types);
  }
}

function unused(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted}${count}`;
  taken.add(name);
  return name;
}
