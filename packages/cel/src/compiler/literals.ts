// Mistakes in literals, which the types do not show but which need not wait until the expression runs.
import { attempt, Failure, fail } from '../limits/budget.ts';
import { complaintAbout, interpolate } from '../standard/interpolation.ts';
import { compilePattern } from '../standard/searches.ts';
import type { Fault } from '../syntax/faults.ts';
import { type Call, childrenOf, type Expr, type Item } from '../syntax/tree.ts';
import { DYN, type Type } from '../values/types.ts';
import { type Checked, mismatch } from './checker.ts';

export function literalFaults(checked: Checked): Fault[] {
  const faults: Fault[] = [];
  function visit(node: Expr, isFormatted: boolean): void {
    if (node.kind === 'call') faults.push(...argumentFaults(node, checked), ...templateFaults(node, checked));
    // The arguments of `format` are of all types.
    else if (!isFormatted) for (const fault of mixtureFaults(node, checked)) faults.push(fault);
    for (const child of childrenOf(node)) visit(child, isFormatted || (node.kind === 'call' && node.name === 'format'));
  }
  visit(checked.tree, false);
  return faults;
}

/** The items of a list must be of one type, as must the keys and the values of a map. */
function mixtureFaults(node: Expr, checked: Checked): Fault[] {
  const typeOf = ({ value, isOptional }: Item): Type =>
    isOptional ? checked.typeOf(value).first : checked.typeOf(value);
  function oddOnes(items: readonly Item[]): Fault[] {
    const wanted = items[0] ? typeOf(items[0]) : DYN;
    const odd = items.filter((item) => !typeOf(item).equals(wanted));
    return odd.map((item) => ({ at: item.value.at, message: mismatch(wanted, typeOf(item)) }));
  }
  if (node.kind === 'list') return oddOnes(node.items).slice(0, 1);
  if (node.kind !== 'map') return [];
  return [...oddOnes(node.entries.map(({ key }) => ({ value: key, isOptional: false }))), ...oddOnes(node.entries)];
}

function argumentFaults(node: Call, checked: Checked): Fault[] {
  const argument = node.args[Number(node.isMethod)];
  if (argument?.kind !== 'literal' || !['duration', 'timestamp', 'matches'].includes(node.name)) return [];
  const { value, at } = argument;
  const outcome = attempt(() =>
    node.name === 'matches' ? compilePattern(String(value)) : checked.overloadsOf(node)[0]?.run(value),
  );
  return outcome instanceof Failure ? [{ at, message: `invalid ${node.name} argument` }] : [];
}

/** Whether the clauses of a `format` suit its arguments, if both are written out. */
function templateFaults({ at, name, args: [template, list] }: Call, checked: Checked): Fault[] {
  if (name !== 'format' || template?.kind !== 'literal' || list?.kind !== 'list') return [];
  let [used, culprit] = [0, at];
  const outcome = attempt(() =>
    interpolate(String(template.value), childrenOf(list), function fill(clause, argument): string {
      const type = checked.typeOf(argument);
      if (type !== DYN && !clause.takes.some((taken) => taken.isA(type))) {
        culprit = argument.at;
        fail(complaintAbout(clause, type));
      }
      if (argument.kind === 'list' || argument.kind === 'map')
        for (const part of childrenOf(argument)) fill(clause, part);
      if (list.items[used]?.value === argument) used++;
      return '';
    }),
  );
  if (outcome instanceof Failure) return [{ at: culprit, message: outcome.message }];
  const { length } = list.items;
  return used < length
    ? [{ at, message: `too many arguments supplied to string.format (expected ${used}, got ${length})` }]
    : [];
}
