// A policy's own `variables`. Each has the type of its expression, and sees only those that are declared before it.
import type { Cel, Type } from '@coracle/cel';

export class DeclaredVariables {
  /** Of `variables` itself. It gains a field with each declaration. */
  readonly type: Type;
  readonly #types: Cel['types'];
  readonly #fields = new Map<string, Type>();

  constructor({ types }: Cel) {
    this.#types = types;
    this.type = types.objectType('kubernetes.variables', (name) => this.#fields.get(name));
  }

  /** An expression that is at fault has no type. */
  declare(name: string, type: Type | undefined): void {
    this.#fields.set(name, type ? this.#plain(type) : this.#types.DYN);
  }

  /** Kubernetes keeps scalars, lists and maps, and forgets any other type. */
  #plain(type: Type): Type {
    const { BOOL, BYTES, DOUBLE, DURATION, DYN, INT, LIST, MAP, NULL, STRING, TIMESTAMP, UINT } = this.#types;
    if (type.isA(LIST) || type.isA(MAP)) return type.of(...type.params.map((param) => this.#plain(param)));
    return [BOOL, BYTES, DOUBLE, DURATION, INT, NULL, STRING, TIMESTAMP, UINT].includes(type) ? type : DYN;
  }
}
