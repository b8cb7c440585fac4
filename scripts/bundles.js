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
  loader: { '.proto': 'text', '.html': 'text', '.css': 'text' },
  logLevel: 'warning',
};

/** The worker threads of a process are scripts of their own, beside its main one. */
const threads = {
  apiserver: {
    'decoding-thread': 'packages/apiserver/src/decoding-thread.ts',
    'rules-thread': 'packages/apiserver/src/rules-thread.ts',
  },
};

/** Whoever runs the script defines `bundleUrl`. */
export const processOptions = (name) => ({
  entryPoints: { main: `packages/${name}/src/main.ts`, ...threads[name] },
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'bundleUrl' },
});
