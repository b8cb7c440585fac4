// In Node.js 20, an object that begins with a spread and then gains a property, as `{ ...pod, status }` may, gets a
// hidden class of its own each time it is made. That is slow, and so is all code that reads such objects. With an empty
// spread in front, V8 builds it like any other object. The build adds that, so that the source can stay plain.
import { readFileSync } from 'node:fs';

const NOTHING = 'CORACLE_EMPTY_SPREAD';

/** esbuild's options. `define` reaches only code, so a mark that is left has landed in a string. */
export const plainSpreads = {
  define: { [NOTHING]: 'null' },
  plugin: {
    name: 'plain-spreads',
    setup(build) {
      build.onLoad({ filter: /[\\/]src[\\/].*\.ts$/ }, ({ path }) => ({
        contents: readFileSync(path, 'utf8').replace(/\{(?=\s+\.\.\.)/g, `{...${NOTHING},`),
        loader: 'ts',
      }));
    },
  },
};

export function assertStringsIntact(file) {
  // esbuild breaks a long string anywhere, with a backslash.
  const line = readFileSync(file, 'utf8')
    .replaceAll('\\\n', '')
    .split('\n')
    .find((each) => each.includes(NOTHING));
  if (line) throw new Error(`A string holds "{ ...", which the build would change. Reword it: ${line}`);
}
