// Whoever installs the package has no checkout, and runs `coracle` in a folder of their own.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installationRoot } from '@coracle/cluster';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { createProgram } from '../../packages/cli/src/program.ts';

type Command = ReturnType<typeof createProgram>;

const root = installationRoot();
const withSubcommands = (command: Command): Command[] => [command, ...command.commands.flatMap(withSubcommands)];

function helpOf(command: Command): string {
  let text = '';
  command.configureOutput({ writeOut: (part) => (text += part) }).outputHelp();
  return text;
}

const helps = withSubcommands(createProgram()).map(helpOf).join('\n');

const sources = readdirSync(join(root, 'packages'))
  .map((name) => join('packages', name, 'src'))
  .filter((folder) => existsSync(join(root, folder)))
  .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((file) => `${folder}/${file}`))
  .filter((file) => /(?<!\.test|\.fixture)\.(tsx?|js|html)$/.test(file))
  .map((file) => ({ file, text: readFileSync(join(root, file), 'utf8') }));

/** Comments do not count. */
function checkoutOnly(text: string): string[] {
  const prose = text.replace(/^\s*(\/\/|\/?\*).*/gm, '');
  const pattern =
    /\bnpm (run \w+|start|test)\b|(?<![\w/.-])(\.\/)?(docs|examples|deploy|scripts)\/[\w/-]+\.\w+|node bin\/\S+/g;
  return prose.match(pattern) ?? [];
}

test('what only a checkout has is recognised', () => {
  const text = 'Run npm run setup, see docs/cli.md or ./examples/hello.yaml, not https://example.com/docs/a.html';
  expect(checkoutOnly(text)).toEqual(['npm run setup', 'docs/cli.md', './examples/hello.yaml']);
});

test('no help text and no message names a script or a relative path of the checkout', () => {
  expect(sources.map(({ file }) => file)).toContain('packages/journey/src/ui/browser/list.tsx');
  const found = [...sources, { file: '--help', text: helps }].flatMap(({ file, text }) =>
    checkoutOnly(text).map((name) => `${file}: ${name}`),
  );
  expect(found).toEqual([]);
});

test("the files of Coracle's that a help text names are in the package, and so is the manual", () => {
  const named = helps
    .split(`${root}/`)
    .slice(1)
    .map((rest) => /^[\w./-]*\w/.exec(rest)?.[0] ?? '');
  expect(named).toEqual(expect.arrayContaining(['README.md', 'examples/hello.yaml']));
  const isPacked = (path: string) =>
    existsSync(join(root, path)) && ['README.md', ...manifest.files].some((top) => `${path}/`.startsWith(`${top}/`));
  expect([...named, 'docs/cli.md', 'action.yml'].filter((path) => !isPacked(path))).toEqual([]);
});

test('every command that a help text shows exists', () => {
  const shown = [...helps.matchAll(/(?:^ +|sudo |`|\| )coracle ([a-z][a-z-]*)/gm)].map(([, name]) => name);
  const known = createProgram().commands.map((command) => command.name());
  expect(shown).toContain('setup');
  expect(shown.filter((name) => !known.includes(name ?? ''))).toEqual([]);
});
