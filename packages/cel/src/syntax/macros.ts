// Macros look like calls, but some of their arguments name variables and others are evaluated many times or never.
import { SyntaxFault } from './faults.ts';
import { type Call, CONDITIONAL, call, type Expr, type Loop, method, type Name } from './tree.ts';

/** By name and number of arguments: what the loop yields, and how many variables it has. */
const LOOPS: Readonly<Record<string, readonly [Loop['yields'], number]>> = {
  'all/2': ['all', 1],
  'all/3': ['all', 2],
  'exists/2': ['exists', 1],
  'exists/3': ['exists', 2],
  'exists_one/2': ['existsOne', 1],
  'exists_one/3': ['existsOne', 2],
  'existsOne/2': ['existsOne', 1],
  'existsOne/3': ['existsOne', 2],
  'filter/2': ['list', 1],
  'map/2': ['list', 1],
  'map/3': ['list', 1],
  'transformList/3': ['list', 2],
  'transformList/4': ['list', 2],
  'transformMap/3': ['map', 2],
  'transformMap/4': ['map', 2],
  'transformMapEntry/3': ['entries', 2],
  'transformMapEntry/4': ['entries', 2],
};

/** What the call stands for. That is itself, unless it is a macro. */
export function expand(node: Call, isStored: boolean): Expr {
  const [receiver, ...args] = node.args;
  const form = `${node.name}/${args.length}`;
  if (!receiver) return node;
  if (!node.isMethod) return form === 'has/0' ? presenceTest(node, receiver) : node;
  if (LOOPS[form]) return loop(node, ...LOOPS[form]);
  if (form === 'optMap/2' || form === 'optFlatMap/2') return mapOptional(node);
  return isStored && form === 'sortBy/2' ? sortBy(node) : node;
}

function presenceTest({ at }: Call, argument: Expr): Expr {
  if (argument.kind === 'select' && argument.mode !== 'optional') return { ...argument, at, mode: 'has' };
  throw new SyntaxFault(argument.at, 'invalid argument to has() macro');
}

/** The form of the macro has settled how many there are. */
function argumentAt({ args, at }: Call, index: number): Expr {
  return args.at(index) ?? { kind: 'literal', at, value: null };
}

function variableAt(node: Call, index: number, otherwise: string): Name {
  const argument = argumentAt(node, index);
  if (argument.kind === 'name') return argument;
  throw new SyntaxFault(argument.at, otherwise);
}

function loop(node: Call, yields: Loop['yields'], count: number): Loop {
  const complaint =
    yields === 'list' && count === 1 ? 'argument is not an identifier' : 'argument must be a simple name';
  const [first, last] = [variableAt(node, 1, complaint), variableAt(node, count, complaint)];
  if (first !== last && first.name === last.name)
    throw new SyntaxFault(last.at, `duplicate variable name: ${last.name}`);
  const variables = first === last ? [first.name] : [first.name, last.name];
  const [range, final] = [argumentAt(node, 0), argumentAt(node, -1)];
  const given = node.args.length - count > 2 ? argumentAt(node, -2) : undefined;
  const [filter, body] = node.name === 'filter' ? [final, first] : [given, final];
  return { kind: 'loop', at: node.at, yields, range, variables, filter, body };
}

/** `a.optMap(x, f(x))` is `a.hasValue() ? optional.of(f(a.value())) : optional.none()`. */
function mapOptional(node: Call): Expr {
  const { at, name } = node;
  const variable = variableAt(node, 1, `${name}() variable name must be a simple identifier`).name;
  const optional = argumentAt(node, 0);
  const mapped: Expr = {
    kind: 'binding',
    at,
    variable,
    value: method(at, 'value', optional),
    body: argumentAt(node, 2),
  };
  const present = name === 'optMap' ? call(at, 'optional.of', mapped) : mapped;
  return call(at, CONDITIONAL, method(at, 'hasValue', optional), present, call(at, 'optional.none'));
}

/** Maps the list to its keys, and sorts it by those. */
function sortBy(node: Call): Expr {
  const { at } = node;
  const list: Name = { kind: 'name', at, name: '@list' };
  const keys = loop(method(at, 'map', list, ...node.args.slice(1)), 'list', 1);
  const body = method(at, '@sortByAssociatedKeys', list, keys);
  return { kind: 'binding', at, variable: list.name, value: argumentAt(node, 0), body };
}
