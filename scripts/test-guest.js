// Tests in an emulated Debian 13. `--long` runs every file of test/guest, and other arguments go to vitest.
import { runIsolated } from './machine/isolated.js';
import { fail, isRoot, prepare } from './machine/prepare.js';

if (!isRoot) fail("Building the guest's disks needs root. Use: sudo npm run test:guest");
if (process.arch !== 'x64')
  fail("The guest is an x86-64 machine that runs this machine's Node.js, so it needs one too.");
prepare({
  mke2fs: 'e2fsprogs',
  mmdebstrap: 'mmdebstrap',
  'qemu-system-x86_64': 'qemu-system-x86',
  setpriv: 'util-linux',
  ssh: 'openssh-client',
});

const given = process.argv.slice(2);
const isShort = given.length === 0;
process.env.CORACLE_GUEST = isShort ? 'prepared' : 'stock';

const { tsImport } = await import('tsx/esm/api');
const { ensureImage } = await tsImport('../test/guest/image.ts', import.meta.url);
ensureImage(process.env.CORACLE_GUEST);

const chosen = isShort ? ['first-start'] : given.filter((word) => word !== '--long');
await runIsolated(['node_modules/vitest/vitest.mjs', 'run', '--config=test/guest/vitest.config.ts', ...chosen]);
