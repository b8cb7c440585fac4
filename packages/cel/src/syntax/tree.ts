// An expression, once parsed. Each node has its offset in the text, for the messages.
import type { Value } from '../values/values.ts';

export type Expr = Literal | Name | Select | Call | Logic | ListLiteral | MapLiteral | Loop | Binding;

export interface Literal {
  readonly kind: 'literal';
  readonly at: number;
  readonly value: Value;
}

/** A variable, or the name of a type. */
export interface Name {
  readonly kind: 'name';
  readonly at: number;
  readonly name: string;
}

/** `a.b`, `a.?b` or `has(a.b)`. */
export interface Select {
  readonly kind: 'select';
  readonly at: number;
  readonly operand: Expr;
  readonly field: string;
  readonly mode: 'plain' | 'optional' | 'has';
}

/** A function, or an operator under a name such as `_+_`. A method's receiver is its first argument. */
export interface Call {
  readonly kind: 'call';
  readonly at: number;
  readonly name: string;
  readonly args: readonly Expr[];
  readonly isMethod: boolean;
}

/** `a || b || c`, which one true term decides, or `a && b && c`, which one false term decides. */
export interface Logic {
  readonly kind: 'logic';
  readonly at: number;
  readonly decidedBy: boolean;
  readonly terms: readonly Expr[];
}

/** One marked with `?` is an optional, and is left out if it has no value. */
export interface Item {
  readonly value: Expr;
  readonly isOptional: boolean;
}

export interface ListLiteral {
  readonly kind: 'list';
  readonly at: number;
  readonly items: readonly Item[];
}

export interface MapLiteral {
  readonly kind: 'map';
  readonly at: number;
  readonly entries: readonly (Item & { readonly key: Expr })[];
}

/** `range.all(x, body)` and its kin. */
export interface Loop {
  readonly kind: 'loop';
  readonly at: number;
  /** What becomes of the body's values: a verdict, a list of them, a map of them by key, or a union of maps. */
  readonly yields: 'all' | 'exists' | 'existsOne' | 'list' | 'map' | 'entries';
  readonly range: Expr;
  /** One names a list's item or a map's key. Two name the index or key, and the value. */
  readonly variables: readonly string[];
  readonly filter: Expr | undefined;
  readonly body: Expr;
}

/** Gives a value a name within the body. */
export interface Binding {
  readonly kind: 'binding';
  readonly at: number;
  readonly variable: string;
  readonly value: Expr;
  readonly body: Expr;
}

export const CONDITIONAL = '_?_:_';
export const INDEX = '_[_]';
export const OPTIONAL_INDEX = '_[?_]';

export const call = (at: number, name: string, ...args: Expr[]): Call => ({
  kind: 'call',
  at,
  name,
  args,
  isMethod: false,
});
export const method = (at: number, name: string, ...args: Expr[]): Call => ({
  ...call(at, name, ...args),
  isMethod: true,
});

export function childrenOf(node: Expr): readonly Expr[] {
  switch (node.kind) {
    case 'literal':
    case 'name':
      return [];
    case 'select':
      return [node.operand];
    case 'call':
      return node.args;
    case 'logic':
      return node.terms;
    case 'list':
      return node.items.map(({ value }) => value);
    case 'map':
      return node.entries.flatMap(({ key, value }) => [key, value]);
    case 'loop':
      return node.filter ? [node.range, node.filter, node.body] : [node.range, node.body];
    case 'binding':
      return [node.value, node.body];
  }
}

/** The text of `a.b.c`, if the node is no more than that. */
export function dottedName(node: Expr): string | undefined {
  if (node.kind === 'name') return node.name;
  const prefix = node.kind === 'select' && node.mode === 'plain' ? dottedName(node.operand) : undefined;
  return prefix && node.kind === 'select' ? `${prefix}.${node.field}` : undefined;
}
