// Bundles each process into dist/NAME/main.cjs, and the published libraries into dist/lib. Whatever the source
// imports dynamically is evaluated on first use.
import { cpSync, renameSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const dist = join(root, 'dist');

/** The old bundle stays until the new one is whole, since a running cluster may restart a process at any time. */
async function bundle(name, options) {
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
  rmSync(join(dist, name), { recursive: true, force: true });
  renameSync(draft, join(dist, name));
}

/** One script, which is the form whose compiled code bin/load-bundle.js can keep. */
const bundleProcess = (name) =>
  bundle(name, {
    entryPoints: [`packages/${name}/src/main.ts`],
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    // The text stays in memory for as long as the process runs. Names are kept, for stack traces.
    minifyWhitespace: true,
    lineLimit: 200,
  });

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

// etcd3 reads its message definitions from ../proto, relative to the file that holds its code.
const etcd3 = dirname(createRequire(import.meta.url).resolve('etcd3/package.json'));
rmSync(join(dist, 'proto'), { recursive: true, force: true });
cpSync(join(etcd3, 'proto'), join(dist, 'proto'), { recursive: true });
