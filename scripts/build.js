// Bundles each process into dist/NAME/main.cjs, the published libraries into dist/lib, and the page into dist/page.
// Whatever the source imports dynamically is evaluated on first use.
import { createHash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { commonOptions, components, dist, processOptions } from './bundles.js';
import { assertStringsIntact, plainSpreads } from './plain-spreads.js';

/** The old bundle stays until the new one is whole, since a running cluster may restart a process at any time. */
async function bundle(name, options, finish = () => {}) {
  const draft = join(dist, `${name}.${process.pid}`);
  await build({ ...commonOptions, outdir: draft, ...options });
  finish(draft);
  rmSync(join(dist, name), { recursive: true, force: true });
  renameSync(draft, join(dist, name));
}

/** One script, which is the form whose compiled code bin/load-bundle.js can keep. */
function bundleProcess(name) {
  const options = processOptions(name);
  return bundle(
    name,
    {
      ...options,
      plugins: [...options.plugins, plainSpreads.plugin],
      define: { ...options.define, ...plainSpreads.define },
      // The text stays in memory for as long as the process runs. Names are kept, for stack traces.
      minifyWhitespace: true,
      lineLimit: 200,
      sourcemap: 'linked',
      sourcesContent: false,
    },
    (folder) => {
      for (const file of readdirSync(folder)) if (file.endsWith('.cjs')) assertStringsIntact(join(folder, file));
      finishScript(join(folder, 'main.cjs'));
    },
  );
}

/** Gives a script the form that bin/load-bundle.js expects. */
function finishScript(file) {
  const bundled = readFileSync(file, 'utf8');
  const toEscape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  // esbuild leaves other characters in regular expressions and comments.
  const script = bundled.replace(/[\x80-\uffff]/g, toEscape);
  writeFileSync(file, `// ${createHash('sha1').update(script).digest('hex')}\n${script}`);
  // In a source map, a semicolon skips a line: here the digest's.
  const map = JSON.parse(readFileSync(`${file}.map`, 'utf8'));
  writeFileSync(`${file}.map`, JSON.stringify({ ...map, mappings: `;${map.mappings}` }));
}

/** Bundled together, so that both give the same `Client` and `ApiError` classes. */
const bundleLibraries = () =>
  bundle('lib', {
    entryPoints: {
      client: 'packages/client/src/public.ts',
      testing: 'packages/cluster/src/public.ts',
      vitest: 'packages/cluster/src/testing/vitest.ts',
    },
    format: 'esm',
    splitting: true,
    external: ['vitest'],
    // The CommonJS libraries inside an ES bundle still expect `require`.
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
  });

/** What `coracle ui` sends to the browser. It is apart, so that no other command has to read it. */
const bundlePage = () =>
  bundle('page', {
    entryPoints: {
      main: 'packages/journey/src/ui/browser/main.tsx',
      style: 'packages/journey/src/ui/browser/styles/index.css',
    },
    platform: 'browser',
    format: 'esm',
    target: ['chrome123', 'firefox128', 'safari17.5'],
    minify: true,
  });

const processes = [...components, 'cli', 'envtest'];
await Promise.all([...processes.map(bundleProcess), bundleLibraries(), bundlePage()]);

// The API server reads etcd's message definitions from there.
const etcd3 = dirname(createRequire(import.meta.url).resolve('etcd3/package.json'));
rmSync(join(dist, 'proto'), { recursive: true, force: true });
cpSync(join(etcd3, 'proto'), join(dist, 'proto'), { recursive: true });
