// Finds the type of each part of an expression, and the overloads that each call may mean.
import type { Overload } from '../functions/overload.ts';
import { exert } from '../limits/effort.ts';
import type { Fault } from '../syntax/faults.ts';
import { type Call, CONDITIONAL, type Expr, type Item, type Loop, type Select } from '../syntax/tree.ts';
import { BOOL, DYN, FAULTY, INT, LIST, MAP, OPTIONAL, TYPE, type Type } from '../values/types.ts';
import { typeOf } from '../values/values.ts';
import { Inference, isOpen, moreGeneral } from './inference.ts';
import { type Library, NAMED_TYPES } from './library.ts';

/** The type of each variable, if there is one of that name. */
export type Scope = (name: string) => Type | undefined;

export interface Checked {
  readonly tree: Expr;
  readonly library: Library;
  readonly faults: readonly Fault[];
  /** Those of the outermost scope that the expression reads. */
  readonly variablesUsed: ReadonlySet<string>;
  typeOf(node: Expr): Type;
  /** None, if the call is at fault. */
  overloadsOf(node: Call): readonly Overload[];
}

export function checkTypes(tree: Expr, variables: Scope, library: Library): Checked {
  return new Checker(tree, variables, library);
}

class Checker implements Checked {
  readonly tree: Expr;
  readonly library: Library;
  readonly faults: Fault[] = [];
  readonly variablesUsed = new Set<string>();
  readonly #inference = new Inference();
  readonly #types = new Map<Expr, Type>();
  readonly #overloads = new Map<Call, Overload[]>();

  constructor(tree: Expr, variables: Scope, library: Library) {
    this.tree = tree;
    this.library = library;
    this.#check(tree, (name) => {
      const type = variables(name);
      if (type) this.variablesUsed.add(name);
      return type;
    });
  }

  typeOf(node: Expr): Type {
    return this.#inference.resolve(this.#types.get(node) ?? DYN, DYN);
  }

  overloadsOf(node: Call): readonly Overload[] {
    return this.#overloads.get(node) ?? [];
  }

  #check(node: Expr, scope: Scope): Type {
    exert(5);
    const type = this.#infer(node, scope);
    this.#types.set(node, type);
    return type;
  }

  #infer(node: Expr, scope: Scope): Type {
    switch (node.kind) {
      case 'literal':
        return typeOf(node.value);
      case 'name': {
        const named = NAMED_TYPES.get(node.name);
        return scope(node.name) ?? (named ? TYPE.of(named) : this.#undeclared(node));
      }
      case 'select':
        return this.#select(node, scope);
      case 'call':
        return this.#call(
          node,
          node.args.map((arg) => this.#check(arg, scope)),
        );
      case 'logic':
        return node.terms.filter((term) => !this.#checkBool(term, scope)).length > 0 ? FAULTY : BOOL;
      case 'list':
        return LIST.of(this.#common(node.items.map((item) => this.#item(item, scope))));
      case 'map': {
        const keys = this.#common(node.entries.map(({ key }) => this.#check(key, scope)));
        return MAP.of(keys, this.#common(node.entries.map((entry) => this.#item(entry, scope))));
      }
      case 'loop':
        return this.#inference.resolve(this.#loop(node, scope));
      case 'binding':
        return this.#check(node.body, within(scope, [node.variable], [this.#check(node.value, scope)]));
    }
  }

  #select(node: Select, scope: Scope): Type {
    const operand = this.#inference.resolve(this.#check(node.operand, scope));
    const field = this.#field(node, operand.isA(OPTIONAL) ? operand.first : operand);
    if (node.mode === 'has') return BOOL;
    return node.mode === 'optional' || operand.isA(OPTIONAL) ? OPTIONAL.of(field) : field;
  }

  #field(node: Select, owner: Type): Type {
    if (owner.isA(MAP)) return owner.last;
    if (owner.field) return owner.field(node.field) ?? this.#fault(node, `undefined field '${node.field}'`);
    if (owner.isVariable) this.#inference.unify([DYN], [owner]);
    else if (!isOpen(owner)) this.#fault(node, `type '${owner}' does not support field selection`);
    return DYN;
  }

  /** With `dyn` among the arguments several overloads may fit. If their results differ, the call's is `dyn` too. */
  #call(node: Call, args: Type[]): Type {
    const candidates = this.library.get(node.name);
    if (!candidates) return this.#undeclared(node);
    const fitting: Overload[] = [];
    let result: Type | undefined;
    for (const overload of candidates.filter(({ isMethod }) => isMethod === node.isMethod)) {
      const [returns = DYN, ...params] = this.#inference.instantiate([overload.result, ...overload.params]);
      if (!this.#inference.unify(args, params)) continue;
      fitting.push(overload);
      const own = this.#inference.resolve(returns);
      result = !result || result.equals(own) ? own : DYN;
    }
    this.#overloads.set(node, fitting);
    return result ?? this.#noOverload(node, args);
  }

  /** The one type that suits all the items of a literal. */
  #common(types: Type[]): Type {
    if (types.length === 0) return this.#inference.newVariable();
    return types.reduce((common, type) => (this.#inference.unify([common], [type]) ? moreGeneral(common, type) : DYN));
  }

  #item({ value, isOptional }: Item, scope: Scope): Type {
    const type = this.#check(value, scope);
    if (!isOptional || type === DYN) return type;
    if (type.isA(OPTIONAL)) return type.first;
    this.#fault(value, mismatch(OPTIONAL.of(type), type));
    return type;
  }

  #loop(node: Loop, outer: Scope): Type {
    const [key, value] = this.#partsOf(node.range, outer, node.variables.length);
    const scope = within(outer, node.variables, [key, value]);
    if (node.yields === 'all' || node.yields === 'exists') {
      this.#checkBool(node.body, scope);
      return BOOL;
    }
    const filter = node.filter && this.#check(node.filter, scope);
    const body = this.#check(node.body, scope);
    if (node.yields === 'existsOne') {
      this.#requireCondition(node, body, INT);
      return BOOL;
    }
    const result =
      node.yields === 'list' ? LIST.of(body) : node.yields === 'map' ? MAP.of(key, body) : this.#entries(node, body);
    if (filter) this.#requireCondition(node, filter, result);
    return result;
  }

  /** The types of a loop's variables. */
  #partsOf(node: Expr, scope: Scope, count: number): [Type, Type] {
    const range = this.#inference.resolve(this.#check(node, scope));
    if (range.isA(MAP)) return [range.first, range.last];
    if (range.isA(LIST)) return [count === 1 ? range.first : INT, range.first];
    if ((range.isVariable || isOpen(range)) && this.#inference.unify([DYN], [range])) return [DYN, DYN];
    const why = `expression of type '${range}' cannot be range of a comprehension (must be list, map, or dynamic)`;
    return [this.#fault(node, why), FAULTY];
  }

  #entries({ at }: Loop, body: Type): Type {
    const map = MAP.of(this.#inference.newVariable(), this.#inference.newVariable());
    if (this.#inference.unify([body], [map])) return map;
    return this.#noOverload({ at, name: 'cel.@mapInsert', isMethod: false }, [MAP, body]);
  }

  /** Kubernetes turns a loop into plainer code, and so reports this as a fault of `?:`. */
  #requireCondition({ at }: Loop, condition: Type, gathered: Type): void {
    if (this.#inference.unify([condition], [BOOL])) return;
    this.#noOverload({ at, name: CONDITIONAL, isMethod: false }, [condition, gathered, gathered]);
  }

  #checkBool(node: Expr, scope: Scope): boolean {
    const type = this.#check(node, scope);
    return this.#inference.unify([type], [BOOL]) || !this.#fault(node, mismatch(BOOL, type));
  }

  #noOverload(node: Pick<Call, 'at' | 'name' | 'isMethod'>, args: Type[]): Type {
    const known = args.map((type) => this.#inference.resolve(type, DYN));
    const receiver = node.isMethod ? `${known.shift()}.` : '';
    return this.#fault(
      node,
      `found no matching overload for '${node.name}' applied to '${receiver}(${known.join(', ')})'`,
    );
  }

  #undeclared(node: { at: number; name: string }): Type {
    return this.#fault(node, `undeclared reference to '${node.name}' (in container '')`);
  }

  #fault({ at }: { at: number }, message: string): Type {
    this.faults.push({ at, message });
    return FAULTY;
  }
}

export const mismatch = (wanted: Type, found: Type): string => `expected type '${wanted}' but found '${found}'`;

function within(outer: Scope, names: readonly string[], types: readonly Type[]): Scope {
  return (name) => types[names.indexOf(name)] ?? outer(name);
}
