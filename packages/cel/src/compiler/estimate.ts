// What an expression would cost on the largest value that a schema allows. Kubernetes refuses a rule whose estimate is
// too high, and projects tune their schemas until it is not, so this gives the same figure, oddities and all.
import {
  type Argument,
  exactly,
  NEW_LIST_COST,
  NEW_MAP_COST,
  type Size,
  UNBOUNDED,
  UNKNOWN_SIZE,
  upTo,
} from '../functions/prices.ts';
import { exert } from '../limits/effort.ts';
import { type Call, CONDITIONAL, type Expr, INDEX, type Loop, type Select } from '../syntax/tree.ts';
import { BOOL, DOUBLE, DURATION, INT, LIST, MAP, OPTIONAL, TIMESTAMP, type Type, UINT } from '../values/types.ts';
import { sizeOf } from '../values/values.ts';
import type { Checked } from './checker.ts';
import { ROUND_COSTS } from './loops.ts';
import { INDICES, ITEMS, KEYS, Trail, VALUES } from './trail.ts';

/** The greatest size of what these steps lead to from `self`, if the schema has such a part. */
export type SizeLimits = (steps: readonly string[]) => number | undefined;

/** The sizes of what is in a list or map that the expression made. */
interface Contents {
  readonly isList: boolean;
  readonly keys: Size;
  readonly values: Size;
}

/** What is known of a value. */
interface Bounds {
  readonly trail: Trail;
  readonly size?: Size | undefined;
  /** For when neither the schema nor the type says. */
  readonly fallbackSize?: Size | undefined;
  readonly contents?: Contents | undefined;
}

interface Part extends Bounds {
  readonly node: Expr;
  readonly cost: number;
}

type Locals = ReadonlyMap<string, Bounds>;

export function estimateCost(checked: Checked, limits: SizeLimits): number {
  return new Estimator(checked, limits).part(checked.tree, new Map()).cost;
}

const SCALARS = [BOOL, INT, UINT, DOUBLE, DURATION, TIMESTAMP];
const isScalar = (type: Type): boolean => (type.isA(OPTIONAL) ? isScalar(type.first) : SCALARS.includes(type));

const total = (parts: readonly Part[]) => parts.reduce((sum, { cost }) => sum + cost, 0);
const either = (a: Size, b: Size): Size => ({ min: Math.min(a.min, b.min), max: Math.max(a.max, b.max) });
const anyOf = (sizes: readonly Size[]): Size => sizes.reduce(either, sizes[0] ?? exactly(0));

function merged(a: Contents | undefined, b: Contents | undefined): Contents | undefined {
  return a && b && { isList: a.isList, keys: either(a.keys, b.keys), values: either(a.values, b.values) };
}

class Estimator {
  readonly #checked: Checked;
  readonly #limits: SizeLimits;

  constructor(checked: Checked, limits: SizeLimits) {
    this.#checked = checked;
    this.#limits = limits;
  }

  part(node: Expr, locals: Locals): Part {
    exert(10);
    const estimate = this.#estimate(node, locals);
    return { trail: Trail.empty, ...estimate, node, cost: Math.min(estimate.cost, UNBOUNDED) };
  }

  #estimate(node: Expr, locals: Locals): Partial<Bounds> & { cost: number } {
    switch (node.kind) {
      case 'literal':
        return { cost: 0, size: exactly(sizeOf(node.value)) };
      case 'name':
        return { cost: 1, trail: Trail.empty.to(node.name), ...locals.get(node.name) };
      case 'select':
        return this.#select(node, locals);
      case 'call':
        return this.#call(node, locals);
      case 'logic':
        return { cost: total(node.terms.map((term) => this.part(term, locals))) };
      case 'list': {
        const items = node.items.map(({ value }) => this.#sized(value, locals));
        const contents = { isList: true, keys: exactly(1), values: anyOf(items.map(({ size }) => size)) };
        return { cost: NEW_LIST_COST + total(items), size: exactly(items.length), contents };
      }
      case 'map': {
        const keys = node.entries.map(({ key }) => this.#sized(key, locals));
        const values = node.entries.map(({ value }) => this.#sized(value, locals));
        const contents = {
          isList: false,
          keys: anyOf(keys.map(({ size }) => size)),
          values: anyOf(values.map(({ size }) => size)),
        };
        return { cost: NEW_MAP_COST + total(keys) + total(values), size: exactly(keys.length), contents };
      }
      case 'loop':
        return this.#loop(node, locals);
      case 'binding': {
        const { cost, trail, size, contents } = this.#sized(node.value, locals);
        const body = this.#sized(
          node.body,
          new Map(locals).set(node.variable, { trail, fallbackSize: size, contents }),
        );
        return { cost: NEW_LIST_COST + cost + body.cost, size: body.size, contents: body.contents };
      }
    }
  }

  #select({ operand, field, mode }: Select, locals: Locals): Partial<Part> & { cost: number } {
    const { cost, trail } = this.part(operand, locals);
    if (mode !== 'plain') return { cost: mode === 'has' ? cost : cost + 1 };
    const type = this.#checked.typeOf(operand);
    return { cost: type.field || type.isA(MAP) ? cost + 1 : cost, trail: trail.to(field) };
  }

  #call(node: Call, locals: Locals): Partial<Bounds> & { cost: number } {
    const parts = this.#arguments(node, locals);
    const [first, second, third] = parts;
    if (node.name === 'dyn' && first) return { cost: first.cost + 1, size: first.size, contents: first.contents };
    if (node.name === CONDITIONAL && first && second && third) {
      const cost = first.cost + Math.max(second.cost, third.cost);
      return { cost, size: either(second.size, third.size), contents: merged(second.contents, third.contents) };
    }
    if (node.name === INDEX && first && !this.#checked.typeOf(first.node).isA(OPTIONAL)) {
      return { cost: total(parts) + 1, size: first.contents?.values, trail: first.trail.to(ITEMS) };
    }
    const args = parts.map((part) => this.#asArgument(part));
    const estimates = this.#checked.overloadsOf(node).map(({ price }) => price.estimate(...args));
    const sizes = estimates.flatMap(({ size }) => size ?? []);
    return {
      cost: total(parts) + Math.max(...estimates.map(({ cost }) => cost)),
      size: sizes.length > 0 ? anyOf(sizes) : undefined,
      contents: node.name === '_+_' ? merged(first?.contents, second?.contents) : undefined,
    };
  }

  /** A receiver is looked at last, which matters to a `Trail`. */
  #arguments({ args, isMethod }: Call, locals: Locals): (Part & { size: Size })[] {
    const sized = (nodes: readonly Expr[]) => nodes.map((arg) => this.#sized(arg, locals));
    const others = sized(args.slice(Number(isMethod)));
    return [...sized(args.slice(0, Number(isMethod))), ...others];
  }

  #asArgument({ node, size, trail }: Part & { size: Size }): Argument {
    const itemSize = (trail.length > 0 && this.#limitOf([...trail.steps, ITEMS])) || UNKNOWN_SIZE;
    return {
      type: this.#checked.typeOf(node),
      size,
      itemSize,
      literal: node.kind === 'literal' ? node.value : undefined,
    };
  }

  #loop(node: Loop, outer: Locals): Partial<Bounds> & { cost: number } {
    const range = this.part(node.range, outer);
    const locals = this.#withVariables(node, range, outer);
    const filter = node.filter ? this.part(node.filter, locals).cost : 0;
    const body = this.#sized(node.body, locals);
    const size = this.#sizeOf(range);
    const cost = range.cost + size.max * (filter + body.cost + ROUND_COSTS[node.yields]) + 1;
    if (node.yields === 'map' || node.yields === 'entries') return { cost: cost + NEW_MAP_COST, size };
    if (node.yields !== 'list') return { cost: node.yields === 'existsOne' ? cost + 1 : cost, size: exactly(1) };
    return {
      cost: cost + NEW_LIST_COST,
      size,
      contents: { isList: true, keys: exactly(1), values: upTo(body.size.max) },
    };
  }

  #withVariables({ variables }: Loop, { node, trail, contents }: Part, outer: Locals): Locals {
    const isList = contents?.isList ?? this.#checked.typeOf(node).isA(LIST);
    const key = () => ({ trail: trail.to(isList ? INDICES : KEYS), fallbackSize: contents?.keys });
    const value = () => ({ trail: trail.to(isList ? ITEMS : VALUES), fallbackSize: contents?.values });
    const [first = '', second] = variables;
    const locals = new Map(outer).set(first, isList && !second ? value() : key());
    return second ? locals.set(second, value()) : locals;
  }

  #sized(node: Expr, locals: Locals): Part & { size: Size } {
    const part = this.part(node, locals);
    return { ...part, size: this.#sizeOf(part) };
  }

  #sizeOf({ node, size, trail, fallbackSize }: Part): Size {
    return (
      size ??
      this.#limitOf(trail.steps) ??
      (isScalar(this.#checked.typeOf(node)) ? exactly(1) : (fallbackSize ?? UNKNOWN_SIZE))
    );
  }

  /** The first step is taken for `self`, whatever it is. So an item of `self.split(',')` is as large as `self`. */
  #limitOf(steps: readonly string[]): Size | undefined {
    const limit = steps.length > 0 ? this.#limits(steps.slice(1)) : undefined;
    return limit === undefined ? undefined : upTo(limit);
  }
}
