// Turns a checked expression into the steps that evaluate it.
import { NEW_LIST_COST, NEW_MAP_COST } from '../functions/prices.ts';
import { attempt, Budget, Failure, fail } from '../limits/budget.ts';
import { exert } from '../limits/effort.ts';
import { charge, metered } from '../limits/meter.ts';
import { CONVERSION_TARGETS } from '../standard/conversions.ts';
import { compilePattern } from '../standard/searches.ts';
import { type Call, CONDITIONAL, type Expr, INDEX, type Item, type Name, OPTIONAL_INDEX } from '../syntax/tree.ts';
import { Optional, type Value, ValueMap } from '../values/values.ts';
import { has, read, requireKey, withoutSchema } from './access.ts';
import { planCall } from './calls.ts';
import type { Checked } from './checker.ts';
import { NAMED_TYPES } from './library.ts';
import { asBool, decide, planLoop } from './loops.ts';
import { constant, EMPTY_FRAME, type Frame, isConstant, type Step } from './steps.ts';

export interface Plan {
  readonly step: Step;
  /** What is sure to fail whenever it is reached, such as `int('x')`. */
  readonly failures: readonly Failure[];
}

export function plan(checked: Checked): Plan {
  const planner = new Planner(checked);
  return { step: planner.plan(checked.tree, []), failures: planner.failures };
}

/** The variables of the loops around a node, by slot. */
type Locals = readonly string[];

const FOLDED = new Set([...CONVERSION_TARGETS, 'dyn', 'type']);
const SEARCHES = new Set(['matches', 'find', 'findAll']);

const isAccess = (node: Expr) =>
  node.kind === 'select' || (node.kind === 'call' && (node.name === INDEX || node.name === OPTIONAL_INDEX));
const isConditional = (node: Expr) => node.kind === 'call' && node.name === CONDITIONAL;

class Planner {
  readonly failures: Failure[] = [];
  readonly #checked: Checked;

  constructor(checked: Checked) {
    this.#checked = checked;
  }

  /** A chain such as `a.b[c]` costs 1 for each link and `entryCost` to begin. That is 0 in an index and after `?`. */
  plan(node: Expr, locals: Locals, entryCost = 1): Step {
    exert(3);
    switch (node.kind) {
      case 'literal':
        return constant(node.value);
      case 'name':
        return this.#name(node, locals, entryCost);
      case 'select': {
        const { field, mode } = node;
        const owner = this.#owner(node.operand, locals, entryCost);
        return mode === 'has'
          ? (frame) => has(owner(frame), field)
          : (frame) => read(owner(frame), field, mode === 'optional');
      }
      case 'call':
        return this.#specialForm(node, locals, entryCost) ?? this.#call(node, locals);
      case 'logic': {
        const terms = node.terms.map((term) => this.plan(term, locals));
        return (frame) => decide(node.decidedBy, terms, (term) => term(frame));
      }
      case 'list':
        return this.#list(node.items, locals);
      case 'map':
        return this.#map(node.entries, locals);
      case 'loop': {
        const inner = [...locals, ...node.variables];
        const [range, body] = [this.plan(node.range, locals), this.plan(node.body, inner)];
        return planLoop(node, {
          range,
          filter: node.filter && this.plan(node.filter, inner),
          body,
          slot: locals.length,
        });
      }
      case 'binding': {
        const [value, body] = [this.plan(node.value, locals), this.plan(node.body, [...locals, node.variable])];
        return (frame) => {
          frame.locals[locals.length] = value(frame);
          return body(frame);
        };
      }
    }
  }

  #name({ name }: Name, locals: Locals, cost: number): Step {
    const slot = locals.lastIndexOf(name);
    const type = slot < 0 && NAMED_TYPES.get(name);
    if (type) return constant(type);
    return (frame) => {
      charge(cost);
      const value = slot < 0 ? frame.variable(name) : frame.locals[slot];
      return value === undefined ? fail(`no such attribute(s): ${name}`) : value;
    };
  }

  /** What a field or an index is read from. */
  #owner(node: Expr, locals: Locals, entryCost: number): Step {
    if (isAccess(node) || isConditional(node)) return this.plan(node, locals, entryCost);
    const step = this.plan(node, locals, 0);
    return (frame) => {
      charge(entryCost);
      return withoutSchema(step(frame));
    };
  }

  /** The calls that do not simply evaluate their arguments first. */
  #specialForm({ name, args, isMethod }: Call, locals: Locals, entryCost: number): Step | undefined {
    const [first, second, third] = args;
    if (!first || !second) return undefined;
    if (name === CONDITIONAL && third) {
      const [condition, whenTrue, whenFalse] = [
        this.plan(first, locals),
        this.plan(second, locals, 0),
        this.plan(third, locals, 0),
      ];
      return (frame) => (asBool(condition(frame)) ? whenTrue(frame) : whenFalse(frame));
    }
    if (name === INDEX || name === OPTIONAL_INDEX) {
      const [owner, key] = [this.#owner(first, locals, entryCost), this.plan(second, locals, 0)];
      if (isConstant(key)) this.#tryNow(() => requireKey(key(EMPTY_FRAME)));
      return (frame) => {
        const value = owner(frame);
        return value instanceof Optional && value.value === undefined
          ? value
          : read(value, key(frame), name === OPTIONAL_INDEX);
      };
    }
    if (!isMethod || (name !== 'or' && name !== 'orValue')) return undefined;
    const [preferred, fallback] = [this.plan(first, locals), this.plan(second, locals)];
    return (frame) => {
      const optional = preferred(frame);
      if (!(optional instanceof Optional)) return optional;
      return optional.value === undefined ? fallback(frame) : name === 'or' ? optional : optional.value;
    };
  }

  #call(node: Call, locals: Locals): Step {
    const args = node.args.map((arg) => this.plan(arg, locals));
    const step = planCall(node, args, this.#checked);
    const pattern = SEARCHES.has(node.name) ? args[1]?.constant : undefined;
    if (typeof pattern === 'string') this.#tryNow(() => compilePattern(pattern));
    return FOLDED.has(node.name) && !node.isMethod ? this.#foldedOr(step, args) : step;
  }

  #list(items: readonly Item[], locals: Locals): Step {
    const values = items.map(({ value }) => this.plan(value, locals));
    return this.#foldedOr((frame) => {
      charge(NEW_LIST_COST);
      exert(items.length);
      return values.map((step, index) => present(step(frame), items[index])).filter((value) => value !== undefined);
    }, values);
  }

  #map(items: readonly (Item & { key: Expr })[], locals: Locals): Step {
    const entries = items.map((item) => ({
      item,
      key: this.plan(item.key, locals),
      value: this.plan(item.value, locals),
    }));
    function build(frame: Frame): Value {
      charge(NEW_MAP_COST);
      exert(entries.length);
      const map = new ValueMap();
      for (const entry of entries) {
        const [key, value] = [entry.key(frame), present(entry.value(frame), entry.item)];
        if (value === undefined) map.delete(key);
        else map.set(key, value);
      }
      return map;
    }
    return this.#foldedOr(
      build,
      entries.flatMap(({ key, value }) => [key, value]),
    );
  }

  /** A step that is made of constants is worked out once. */
  #foldedOr(step: Step, parts: readonly Step[]): Step {
    const value = parts.every(isConstant)
      ? this.#tryNow(() => metered(new Budget(), () => step(EMPTY_FRAME)))
      : undefined;
    return value === undefined ? step : constant(value);
  }

  #tryNow<T>(work: () => T): T | undefined {
    const outcome = attempt(work);
    if (!(outcome instanceof Failure)) return outcome;
    this.failures.push(outcome);
    return undefined;
  }
}

function present(value: Value, item: Item | undefined): Value | undefined {
  if (!item?.isOptional) return value;
  return value instanceof Optional ? value.value : fail('cannot initialize an optional item from a non-optional value');
}
