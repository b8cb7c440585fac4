// Bundles each process into dist/NAME/main.cjs, and the published libraries into dist/lib. Whatever the source
// imports dynamically is evaluated on first use.
import { createHash } from 'node:crypto';
import { cpSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

/** The old bundle stays until the new one is whole, since a running cluster may restart a process at any time. */
async function bundle(name, options, finish = () => {}) {
  const draft = join(dist, `${name}.${process.pid}`);
  await build({
    absWorkingDir: root,
    outdir: draft,
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    loader: { '.proto': 'text', '.html': 'text', '.css': 'text' },
    logLevel: 'warning',
    ...options,
  });
  finish(draft);
  rmSync(join(dist, name), { recursive: true, force: true });
  renameSync(draft, join(dist, name));
}

/** The worker threads of a process are scripts of their own, beside its main one. */
const threads = {
  apiserver: {
    'decoding-thread': 'packages/apiserver/src/decoding-thread.ts',
    'rules-thread': 'packages/apiserver/src/rules-thread.ts',
  },
};

/** One script, which is the form whose compiled code bin/load-bundle.js can keep. */
const bundleProcess = (name) =>
  bundle(
    name,
    {
      entryPoints: { main: `packages/${name}/src/main.ts`, ...threads[name] },
      format: 'cjs',
      outExtension: { '.js': '.cjs' },
      supported: { 'dynamic-import': false },
      define: { 'import.meta.url': 'bundleUrl' },
      // The text stays in memory for as long as the process runs. Names are kept, for stack traces.
      minifyWhitespace: true,
      lineLimit: 200,
    },
    (folder) => finishScript(join(folder, 'main.cjs')),
  );

/** Gives a script the form that bin/load-bundle.js expects. */
function finishScript(file) {
  const bundled = readFileSync(file, 'utf8');
  const toEscape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  // esbuild leaves other characters in regular expressions and comments.
  const script = bundled.replace(/[\x80-\uffff]/g, toEscape);
  writeFileSync(file, `// ${createHash('sha1').update(script).digest('hex')}\n${script}`);
}

/** Bundled together, so that both give the same `Client` and `ApiError` classes. */
const bundleLibraries = () =>
  bundle('lib', {
    entryPoints: { client: 'packages/client/src/public.ts', testing: 'packages/cluster/src/testing.ts' },
    format: 'esm',
    splitting: true,
    // The CommonJS libraries inside an ES bundle still expect `require`.
    banner: {
      js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
  });

const processes = ['apiserver', 'controller-manager', 'scheduler', 'nodeagent', 'cli'];
await Promise.all([...processes.map(bundleProcess), bundleLibraries()]);

// The API server reads etcd's message definitions from there.
const etcd3 = dirname(createRequire(import.meta.url).resolve('etcd3/package.json'));
rmSync(join(dist, 'proto'), { recursive: true, force: true });
cpSync(join(etcd3, 'proto'), join(dist, 'proto'), { recursive: true });
