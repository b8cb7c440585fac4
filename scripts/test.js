import { installActionlint } from './machine/actionlint.js';
import { useCurrentPrograms } from './machine/current-programs.js';
import { runIsolated } from './machine/isolated.js';
import { installNewestNode } from './machine/newest-node.js';
import { installOldestEtcd } from './machine/oldest-etcd.js';
import { prepare } from './machine/prepare.js';

prepare({
  curl: 'curl',
  'docker-registry': 'docker-registry',
  git: 'git',
  iptables: 'iptables',
  nginx: 'nginx-light',
  setpriv: 'util-linux',
  skopeo: 'skopeo',
});

installActionlint();
installNewestNode();
installOldestEtcd();

const currentSwitch = '--current-programs';
if (process.argv.includes(currentSwitch)) useCurrentPrograms();
const longSwitch = '--long';
if (process.argv.includes(longSwitch)) process.env.CORACLE_TEST_LONG = '1';
const vitestArguments = process.argv.slice(2).filter((word) => word !== currentSwitch && word !== longSwitch);
await runIsolated(['node_modules/vitest/vitest.mjs', 'run', ...vitestArguments]);
