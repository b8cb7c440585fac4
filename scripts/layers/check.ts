import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Layer, Layers } from './layers.ts';

/** The quoted path after `from`, `import` or `import(`, in the one style of quotes that the formatter leaves. */
const importPattern = /\b(?:from|import)[\s(]+'([^'\n]+)'/g;

/** Each way in which the packages in this folder break their layers, as `FILE:LINE: what is wrong`. */
export function checkLayers(packagesFolder: string, layers: Layers): string[] {
  const names = readdirSync(packagesFolder).filter((name) => existsSync(join(packagesFolder, name, 'src')));
  return names.flatMap((name) => {
    const layer = layers[name];
    if (!layer) return `${name}: the package is not listed`;
    return checkPackage(join(packagesFolder, name, 'src'), layer).map((problem) => `${name}/src/${problem}`);
  });
}

function checkPackage(source: string, layer: Layer): string[] {
  const stale = layer.order.filter((entry) => !existsSync(join(source, entry)));
  const files = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((file) =>
    /(?<!\.test)\.[jt]sx?$/.test(file),
  );
  return [
    ...stale.map((entry) => `${entry}: it is listed, but does not exist`),
    ...files.sort().flatMap((file) => checkFile(file, readFileSync(join(source, file), 'utf8'), layer)),
  ];
}

function checkFile(file: string, text: string, { imports, order }: Layer): string[] {
  const ownOrder = file.endsWith('.fixture.ts') ? undefined : order;
  if (ownOrder && !ownOrder.includes(entryOf(file, ownOrder))) return [`${file}: ${dirname(file)}/ is not listed`];
  return [...text.matchAll(importPattern)].flatMap(({ 1: path = '', index }) => {
    const problem = path.startsWith('.') ? checkRelative(file, path, ownOrder) : checkNamed(path, imports);
    return problem ? `${file}:${text.slice(0, index).split('\n').length}: ${problem}` : [];
  });
}

function checkNamed(path: string, allowed: readonly string[]): string | undefined {
  const [scope, name = ''] = path.split('/');
  if (scope !== '@coracle' || allowed.includes(name)) return undefined;
  return `it imports the package ${name}, and may import ${allowed.join(', ') || 'none'}`;
}

function checkRelative(file: string, path: string, order: Layer['order'] | undefined): string | undefined {
  const target = join(dirname(file), path);
  // Of what lies outside, only data may be named by its path, such as the definitions in proto/.
  if (target.startsWith('../')) return target.includes('/src/') ? `import ${path} by its package's name` : undefined;
  if (!order) return undefined;
  const [from, to] = [entryOf(file, order), entryOf(target, order)];
  if (order.indexOf(to) <= order.indexOf(from)) return undefined;
  return `it imports ${target}, but ${from} comes before ${to}`;
}

const entryOf = (file: string, order: readonly string[]) => (order.includes(file) ? file : `${dirname(file)}/`);
