// What an expression would cost on the largest value that a schema allows. Kubernetes refuses a rule whose estimate
// is too high. This one counts only what is sure to be in Kubernetes' too, so it never refuses more.
import type { ASTNode } from '@marcbachmann/cel-js';
import { childrenOf, replacementFor } from './engine/adapt.ts';

/** The most that a value can hold. */
export interface Extent {
  /** In a collection's items or a string's bytes. */
  readonly size: number;
  /** What a loop over the value gives its variable, if that is known. */
  readonly item?: Extent | undefined;
  /** What an index or a field's name selects. */
  member(name: string): Extent | undefined;
}

type Scope = Readonly<Record<string, Extent | undefined>>;

const LOOPS = new Set(['all', 'exists', 'exists_one', 'map', 'filter']);
const LOOP_STEP_COST = 2;
/** Methods that walk through a string. */
const SCANS = new Set(['lowerAscii', 'upperAscii', 'substring', 'trim', 'replace', 'split']);

export function estimateCost(node: ASTNode, scope: Scope): number {
  if (node.op === 'value') return 0;
  if (node.op === 'id') return 1;
  if (node.op === 'call' && node.args[0] === 'has') return 0;
  if (node.op === 'rcall' && LOOPS.has(node.args[0])) return loopCost(node.args[1], node.args[2], scope);
  const [first = 0, ...others] = childrenOf(node).map((child) => estimateCost(child, scope));
  if (node.op === '?:') return first + Math.max(...others);
  return others.reduce((sum, cost) => sum + cost, first + ownCost(node, scope));
}

function loopCost(range: ASTNode, [variable, ...bodies]: ASTNode[], scope: Scope): number {
  const extent = extentOf(range, scope);
  const inner = { ...scope };
  // A second name, as in `all(key, value, …)`, hides an outer one too.
  const second = bodies.length > 1 && bodies[0]?.op === 'id' ? bodies.shift() : undefined;
  if (second?.op === 'id') inner[second.args] = undefined;
  if (variable?.op === 'id') inner[variable.args] = second ? undefined : extent?.item;
  const step = bodies.reduce((sum, body) => sum + estimateCost(body, inner), LOOP_STEP_COST);
  return estimateCost(range, scope) + (extent?.size ?? 0) * step;
}

function ownCost(node: ASTNode, scope: Scope): number {
  const sizeOf = (operand: ASTNode | undefined) => (operand && extentOf(operand, scope)?.size) ?? 0;
  if (node.op !== 'rcall') return 0;
  const [method, receiver, [argument]] = node.args;
  const scan = Math.floor(sizeOf(receiver) / 10);
  if (method === 'contains') return scan * Math.ceil(sizeOf(argument) / 10);
  if (method === replacementFor('matches')) return scan * Math.ceil(sizeOf(argument) / 4);
  return SCANS.has(method) ? scan : 0;
}

function extentOf(node: ASTNode, scope: Scope): Extent | undefined {
  if (node.op === 'id') return Object.hasOwn(scope, node.args) ? scope[node.args] : undefined;
  if (node.op === '.') return extentOf(node.args[0], scope)?.member(node.args[1]);
  if (node.op !== 'value' || typeof node.args !== 'string') return undefined;
  return { size: [...node.args].length, member: () => undefined };
}
