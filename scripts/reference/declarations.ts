// Asks the compiler what a module exports. TypeDoc would, but it does not run on TypeScript 7.
import {
  isClassDeclaration,
  isIdentifier,
  isInterfaceDeclaration,
  isVariableDeclaration,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import { API, type Checker, SymbolFlags, type Symbol as TypeSymbol } from 'typescript/sync';

export type Category = 'class' | 'function' | 'constant' | 'type';

export interface Declared {
  id: number;
  name: string;
  category: Category;
  file: string;
  comment: string;
  code: string;
  /** The types that its code names. */
  uses(): Declared[];
}

/** Calls `use` with the exports of each declaration file. Only what is declared under `folder` counts as used. */
export async function withExports<T>(
  files: string[],
  folder: string,
  use: (exported: Declared[][]) => Promise<T>,
): Promise<T> {
  using api = new API();
  const program = api.createProgram(files, { types: [] });
  const { checker } = program.getProject();
  const exported = files.map((file) => {
    const source = program.getSourceFile(file);
    const module = source && checker.getSymbolAtLocation(source);
    if (!module) throw new Error(`${file} is not a module`);
    return checker.getExportsOfModule(module).map((symbol) => {
      const declared = describe(checker, folder, symbol);
      if (!declared) throw new Error(`${file} exports ${symbol.name}, which is declared nowhere`);
      return { ...declared, name: symbol.name };
    });
  });
  return await use(exported);
}

function describe(checker: Checker, folder: string, alias: TypeSymbol): Declared | undefined {
  const symbol = alias.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
  const nodes = symbol.declarations.flatMap((handle): Node | [] => handle.resolve() ?? []);
  const [first] = nodes;
  if (!first) return undefined;
  const code = nodes.map(codeOf).join('\n');
  return {
    id: symbol.id,
    name: symbol.name,
    category: categoryOf(symbol, first),
    file: first.getSourceFile().fileName,
    comment: symbol.getDocumentationComment(checker),
    code,
    uses: () =>
      checker
        .getSymbolAtLocation(nodes.flatMap(identifiersIn))
        .flatMap((each) => (each && each.flags & NAMED_TYPES ? (describe(checker, folder, each) ?? []) : []))
        .filter(({ id, file }) => id !== symbol.id && file.startsWith(folder)),
  };
}

const NAMED_TYPES = SymbolFlags.Alias | SymbolFlags.Class | SymbolFlags.Interface | SymbolFlags.TypeAlias;

function categoryOf({ flags }: TypeSymbol, node: Node): Category {
  if (flags & SymbolFlags.Class) return 'class';
  if (!isVariableDeclaration(node)) return flags & SymbolFlags.Function ? 'function' : 'type';
  return node.type?.kind === SyntaxKind.FunctionType ? 'function' : 'constant';
}

const hiddenMembersOf = (node: Node): Node[] =>
  isClassDeclaration(node) || isInterfaceDeclaration(node)
    ? node.members.filter(
        (member) => /^(#|private |protected )/.test(member.getText()) || /@internal\b/.test(member.getFullText()),
      )
    : [];

function codeOf(node: Node): string {
  if (isVariableDeclaration(node)) return `const ${node.getText()};`;
  const visible = hiddenMembersOf(node).reduce(
    (text, member) => text.replace(member.getFullText(), ''),
    node.getText(),
  );
  return visible.replace(/^(export )?(declare )?/, '');
}

function identifiersIn(node: Node): Node[] {
  if (isIdentifier(node)) return [node];
  const hidden = hiddenMembersOf(node);
  const found: Node[] = [];
  node.forEachChild((child) => {
    if (!hidden.includes(child)) found.push(...identifiersIn(child));
  });
  return found;
}
