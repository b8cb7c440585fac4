// A recursive descent through CEL's grammar. It stops at the first mistake, and words it as Kubernetes' parser does.
import { CelError } from '../limits/budget.ts';
import { SyntaxFault } from './faults.ts';
import { expand } from './macros.ts';
import { literalOf, type Token, tokenize } from './tokens.ts';
import {
  CONDITIONAL,
  call,
  childrenOf,
  dottedName,
  type Expr,
  INDEX,
  type Item,
  method,
  OPTIONAL_INDEX,
} from './tree.ts';

const MAX_LENGTH = 100_000;
const MAX_DEPTH = 250;
/** `optMap` holds its receiver twice, so a chain of them doubles at each link. */
const MAX_NODES = 2 * MAX_LENGTH;

/** From the loosest binding to the tightest. */
const BINARY_OPERATORS = ['< <= >= > == != in', '+ -', '* / %'].map((level) => level.split(' '));
const OPERANDS =
  "'[', '{', '(', '.', '-', '!', 'true', 'false', 'null', NUM_FLOAT, NUM_INT, NUM_UINT, STRING, BYTES, IDENTIFIER";

export const RESERVED_WORDS: ReadonlySet<string> = new Set(
  'as break const continue else false for function if import in let loop namespace null package return true var void while'.split(
    ' ',
  ),
);

/** Which names with dots in them are one thing, as `sets.contains` is, and not a field or a method. */
export interface Vocabulary {
  /** Whether the expression may use what Kubernetes offers only to those that are already stored. */
  readonly isStored: boolean;
  isFunction(name: string): boolean;
  isName(name: string): boolean;
}

/** Throws a `SyntaxFault`, or a `CelError` for what has no one place. */
export function parse(source: string, vocabulary: Vocabulary): Expr {
  if (source.length > MAX_LENGTH) {
    throw new CelError(`expression code point size exceeds limit: size: ${source.length}, limit ${MAX_LENGTH}`);
  }
  return new Parser(source, vocabulary).whole();
}

class Parser {
  readonly #tokens: Token[];
  readonly #end: Token;
  readonly #vocabulary: Vocabulary;
  readonly #measures = new Map<Expr, { depth: number; nodes: number }>();
  #position = 0;
  #nesting = 0;

  constructor(source: string, vocabulary: Vocabulary) {
    this.#tokens = tokenize(source);
    this.#end = { kind: 'end', text: '<EOF>', at: source.length };
    this.#vocabulary = vocabulary;
  }

  whole(): Expr {
    const tree = this.#expression();
    const { kind, text } = this.#peek();
    if (kind === 'end') return tree;
    throw this.#mistake(
      `${this.#peek(1).kind === 'end' ? 'extraneous' : 'mismatched'} input '${text}' expecting <EOF>`,
    );
  }

  #expression(): Expr {
    if (++this.#nesting > MAX_DEPTH) throw new CelError(`expression recursion limit exceeded: ${MAX_DEPTH}`);
    let node = this.#logic('||');
    const mark = this.#take('?');
    if (mark) {
      const whenTrue = this.#logic('||');
      this.#expect(':');
      node = call(mark.at, CONDITIONAL, node, whenTrue, this.#expression());
    }
    this.#nesting--;
    return this.#bounded(node);
  }

  #logic(operator: '||' | '&&'): Expr {
    const term = () => (operator === '||' ? this.#logic('&&') : this.#binary(0));
    const first = term();
    const { at } = this.#peek();
    const terms = [first];
    while (this.#take(operator)) terms.push(term());
    return terms.length > 1 ? { kind: 'logic', at, decidedBy: operator === '||', terms } : first;
  }

  #binary(level: number): Expr {
    const operators = BINARY_OPERATORS[level];
    if (!operators) return this.#unary();
    let node = this.#binary(level + 1);
    for (let token = this.#take(...operators); token; token = this.#take(...operators)) {
      const name = token.text === 'in' ? '@in' : `_${token.text}_`;
      node = this.#bounded(call(token.at, name, node, this.#binary(level + 1)));
    }
    return node;
  }

  #unary(): Expr {
    const operator = this.#isAtNegativeNumber() ? undefined : this.#take('!', '-');
    if (!operator) return this.#member();
    let isApplied = true;
    while (this.#take(operator.text)) isApplied = !isApplied;
    return isApplied ? call(operator.at, `${operator.text}_`, this.#member()) : this.#member();
  }

  #member(): Expr {
    let node = this.#primary();
    for (let token = this.#take('.', '['); token; token = this.#take('.', '[')) {
      const isOptional = Boolean(this.#take('?'));
      if (token.text === '.') node = this.#afterDot(node, token.at, isOptional);
      else {
        node = call(token.at, isOptional ? OPTIONAL_INDEX : INDEX, node, this.#expression());
        this.#expect(']');
      }
      this.#bounded(node);
    }
    return node;
  }

  #afterDot(operand: Expr, at: number, isOptional: boolean): Expr {
    const field = this.#name().text;
    const prefix = isOptional ? undefined : dottedName(operand);
    const name = `${prefix}.${field}`;
    const open = !isOptional && this.#take('(');
    if (open) {
      const args = this.#arguments();
      if (prefix && this.#vocabulary.isFunction(name)) return { ...call(open.at, name), args };
      return expand({ ...method(open.at, field), args: [operand, ...args] }, this.#vocabulary.isStored);
    }
    if (prefix && this.#vocabulary.isName(name)) return { kind: 'name', at, name };
    return { kind: 'select', at, operand, field, mode: isOptional ? 'optional' : 'plain' };
  }

  #primary(): Expr {
    const token = this.#peek();
    const { at, kind, text } = token;
    if (this.#take('(')) {
      const inner = this.#expression();
      this.#expect(')');
      return inner;
    }
    if (this.#take('[')) return { kind: 'list', at, items: this.#itemsUntil(']', () => this.#item()) };
    if (this.#take('{')) return { kind: 'map', at, entries: this.#itemsUntil('}', () => this.#entry()) };
    if (this.#take('.') || kind === 'name') return this.#nameOrCall();
    const isNegative = this.#isAtNegativeNumber();
    if (isNegative) this.#position++;
    else if (kind === 'symbol' || kind === 'end')
      throw this.#mistake(`mismatched input '${text}' expecting {${OPERANDS}}`);
    return { kind: 'literal', at, value: literalOf({ ...this.#next(), at }, isNegative) };
  }

  #nameOrCall(): Expr {
    const { at, text: name } = this.#name();
    if (RESERVED_WORDS.has(name)) throw new SyntaxFault(at, `reserved identifier: ${name}`);
    const open = this.#take('(');
    if (!open) return { kind: 'name', at, name };
    return expand({ ...call(open.at, name), args: this.#arguments() }, this.#vocabulary.isStored);
  }

  #arguments(): Expr[] {
    if (this.#take(')')) return [];
    const args = [this.#expression()];
    while (this.#take(',')) args.push(this.#expression());
    this.#expect(')');
    return args;
  }

  /** The last may have a comma after it. */
  #itemsUntil<T>(closing: string, readItem: () => T): T[] {
    const items: T[] = [];
    while (this.#peek().text !== closing && (items.length > 0 || this.#peek().text !== ',')) {
      items.push(readItem());
      if (!this.#take(',')) break;
    }
    if (items.length === 0) this.#take(',');
    this.#expect(closing);
    return items;
  }

  #item(): Item {
    return { isOptional: Boolean(this.#take('?')), value: this.#expression() };
  }

  #entry(): Item & { key: Expr } {
    const { isOptional, value: key } = this.#item();
    this.#expect(':');
    return { isOptional, key, value: this.#expression() };
  }

  #bounded(node: Expr): Expr {
    const { depth, nodes } = this.#measure(node);
    if (depth > MAX_DEPTH) throw new CelError('max recursion depth exceeded');
    if (nodes > MAX_NODES) throw new CelError(`with its macros written out, it has more than ${MAX_NODES} parts`);
    return node;
  }

  #measure(node: Expr): { depth: number; nodes: number } {
    let measure = this.#measures.get(node);
    if (measure) return measure;
    measure = { depth: 0, nodes: 1 };
    for (const child of childrenOf(node)) {
      const { depth, nodes } = this.#measure(child);
      measure = { depth: Math.max(measure.depth, depth + 1), nodes: measure.nodes + nodes };
    }
    this.#measures.set(node, measure);
    return measure;
  }

  #isAtNegativeNumber(): boolean {
    return this.#peek().text === '-' && (this.#peek(1).kind === 'int' || this.#peek(1).kind === 'double');
  }

  #peek(ahead = 0): Token {
    return this.#tokens[this.#position + ahead] ?? this.#end;
  }

  #next(): Token {
    return this.#tokens[this.#position++] ?? this.#end;
  }

  #take(...symbols: string[]): Token | undefined {
    return symbols.includes(this.#peek().text) ? this.#next() : undefined;
  }

  #name(): Token {
    const { kind, text } = this.#peek();
    if (kind === 'name') return this.#next();
    if (kind === 'constant') throw this.#mistake(`mismatched input '${text}' expecting IDENTIFIER`);
    throw this.#mistake(`no viable alternative at input '.${kind === 'end' ? '' : text}'`);
  }

  #expect(symbol: string): void {
    if (!this.#take(symbol)) throw this.#mistake(`missing '${symbol}' at '${this.#peek().text}'`);
  }

  #mistake(message: string): SyntaxFault {
    return new SyntaxFault(this.#peek().at, `Syntax error: ${message}`);
  }
}
