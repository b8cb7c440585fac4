// Works out what type variables stand for. In `[] + [1]`, the items of `[]` turn out to be `int`s.
import { exert } from '../limits/effort.ts';
import { DYN, FAULTY, NULL, TYPE, Type } from '../values/types.ts';

export const isOpen = (type: Type): boolean => type === DYN || type === FAULTY;

export class Inference {
  readonly #meanings = new Map<Type, Type>();
  /** What the attempt under way has changed, and from what. */
  #changes: [variable: Type, before: Type | undefined][] = [];
  #count = 0;

  newVariable(): Type {
    return new Type(`_var${this.#count++}`, { isVariable: true });
  }

  /** The same types, with a new variable for each of those in them. Each call of a generic function needs its own. */
  instantiate(types: readonly Type[]): Type[] {
    const fresh = new Map<Type, Type>();
    const renamed = (variable: Type) =>
      fresh.get(variable) ?? fresh.set(variable, this.newVariable()).get(variable) ?? DYN;
    return types.map((type) => replaceVariables(type, renamed));
  }

  /** Whether each type can be made to agree with its counterpart. Nothing is learned unless all can. */
  unify(given: readonly Type[], wanted: readonly Type[]): boolean {
    this.#changes = [];
    if (given.length === wanted.length && given.every((type, index) => this.#agree(type, wanted[index] ?? DYN)))
      return true;
    for (const [variable, before] of this.#changes.reverse()) {
      if (before) this.#meanings.set(variable, before);
      else this.#meanings.delete(variable);
    }
    return false;
  }

  /** The type as far as it is known. A variable that is still free stays, or else becomes `otherwise`. */
  resolve(type: Type, otherwise?: Type): Type {
    return replaceVariables(type, (variable) => {
      const meaning = this.#meanings.get(variable);
      return meaning ? this.resolve(meaning, otherwise) : (otherwise ?? variable);
    });
  }

  #agree(a: Type, b: Type): boolean {
    exert(1);
    if (a === b) return true;
    if (b.isVariable && (this.#meanings.has(b) || !a.isVariable || !this.#mentions(a, b))) return this.#assign(b, a);
    if (a.isVariable) return this.#assign(a, b);
    if (isOpen(a) || isOpen(b)) return true;
    if (a === NULL || b === NULL) return a.isNullable && b.isNullable;
    return (a.isA(TYPE) && b.isA(TYPE)) || a.matches(b, (own, theirs) => this.#agree(own, theirs));
  }

  /** A variable that already has a meaning takes the more general of the two, so `[1, dyn(2)]` is a list of `dyn`. */
  #assign(variable: Type, type: Type): boolean {
    const before = this.#meanings.get(variable);
    if (before && !this.#agree(type, before)) return false;
    const meaning = before ? moreGeneral(type, before) : type;
    if (this.#mentions(meaning, variable)) return before !== undefined;
    this.#changes.push([variable, before]);
    this.#meanings.set(variable, meaning);
    return true;
  }

  #mentions(type: Type, variable: Type): boolean {
    exert(1);
    const meaning = this.#meanings.get(type);
    return type === variable || (meaning ? [meaning] : type.params).some((part) => this.#mentions(part, variable));
  }
}

function replaceVariables(type: Type, replacement: (variable: Type) => Type): Type {
  exert(1);
  if (type.isVariable) return replacement(type);
  return type.params.length > 0 ? type.of(...type.params.map((param) => replaceVariables(param, replacement))) : type;
}

export function moreGeneral(a: Type, b: Type): Type {
  return isAtLeastAsGeneral(a, b) ? a : b;
}

function isAtLeastAsGeneral(a: Type, b: Type): boolean {
  return a === DYN || a.isVariable || (a.isA(TYPE) && b.isA(TYPE)) || a.matches(b, isAtLeastAsGeneral);
}
