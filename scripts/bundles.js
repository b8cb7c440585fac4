// What is bundled, and how. build.js and debug.js share this.
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const root = fileURLToPath(new URL('..', import.meta.url));
export const dist = join(root, 'dist');

export const components = ['apiserver', 'controller-manager', 'scheduler', 'nodeagent'];

export const commonOptions = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  loader: { '.proto': 'text', '.html': 'text' },
  logLevel: 'warning',
};

/** Scripts of their own, beside a process's main one: its worker threads, and what it reads only on demand. */
const sideScripts = {
  apiserver: {
    'decoding-thread': 'packages/apiserver/src/decoding-thread.ts',
    'rules-thread': 'packages/apiserver/src/rules-thread.ts',
    descriptions: 'packages/schema/src/descriptions/index.ts',
  },
};

/** A script's whole text stays in memory, evaluated or not, and only OpenAPI needs these words. */
const descriptionsApart = {
  name: 'descriptions-apart',
  setup(build) {
    build.onResolve({ filter: /\/descriptions\/index\.ts$/ }, ({ kind }) =>
      kind === 'entry-point' ? undefined : { path: './descriptions.cjs', external: true, sideEffects: false },
    );
  },
};

/** Whoever runs the script defines `bundleUrl`. */
export const processOptions = (name) => ({
  entryPoints: { main: `packages/${name}/src/main.ts`, ...sideScripts[name] },
  plugins: [descriptionsApart],
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'bundleUrl' },
});
