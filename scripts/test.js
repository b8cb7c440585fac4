import { runIsolated } from './machine/isolated.js';
import { installNewestNode } from './machine/newest-node.js';
import { prepare } from './machine/prepare.js';

prepare({
  curl: 'curl',
  'docker-registry': 'docker-registry',
  git: 'git',
  nginx: 'nginx-light',
  setpriv: 'util-linux',
  skopeo: 'skopeo',
});

installNewestNode();
await runIsolated(['node_modules/vitest/vitest.mjs', 'run', ...process.argv.slice(2)]);
