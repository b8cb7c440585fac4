// Debian's next release has the programs that users will have next. They are unpacked for tests, and not installed.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fail, hasProgram, root, run } from './prepare.js';

const release = 'forky';
/** Its runc needs a newer C library, so the machine's own is used. */
const packages = ['containerd', 'containernetworking-plugins', 'etcd-client', 'etcd-server'];
const keyring = '/usr/share/keyrings/debian-archive-keyring.gpg';
const prefix = join(root, '.cache', release);

/** The address from which this machine gets Debian itself. */
function debianArchive() {
  const query = ['indextargets', '--format', '$(REPO_URI)', 'Label: Debian'];
  const [address] = hasProgram('apt-get') ? execFileSync('apt-get', query, { encoding: 'utf8' }).split('\n') : [];
  return address || fail("--current-programs needs Debian's archive among apt's sources, and `apt-get update`.");
}

/** apt gets sources and lists of its own, so the machine's stay as they are. It checks the signatures as ever. */
function download(folder) {
  // apt downloads as a user of its own.
  chmodSync(folder, 0o755);
  for (const path of ['lists/partial', 'sources.list.d']) mkdirSync(join(folder, path), { recursive: true });
  writeFileSync(join(folder, 'sources.list'), `deb [signed-by=${keyring}] ${debianArchive()} ${release} main\n`);
  const settings = [
    `Dir::Etc::SourceList=${folder}/sources.list`,
    `Dir::Etc::SourceParts=${folder}/sources.list.d`,
    `Dir::State::Lists=${folder}/lists`,
    `Dir::Cache=${folder}`,
    'Dir::State::Status=/dev/null',
    'Acquire::Languages=none',
    'Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false',
  ];
  const apt = ['apt-get', '-qq', ...settings.flatMap((setting) => ['-o', setting])];
  run([...apt, 'update', '--error-on=any']);
  run([...apt, 'download', ...packages], { cwd: folder });
  return readdirSync(folder).filter((file) => file.endsWith('.deb'));
}

function unpack() {
  console.log(`Unpacking ${packages.join(', ')} from Debian ${release} into ${prefix}`);
  mkdirSync(join(root, '.cache'), { recursive: true });
  const draft = mkdtempSync(`${prefix}.`);
  process.on('exit', () => rmSync(draft, { recursive: true, force: true }));
  for (const file of download(draft)) run(['dpkg-deb', '--extract', file, 'files'], { cwd: draft });
  renameSync(join(draft, 'files'), prefix);
}

/** Makes every process that is started from here on find them before the machine's own. */
export function useCurrentPrograms() {
  if (!existsSync(prefix)) unpack();
  process.env.PATH = [join(prefix, 'usr/bin'), process.env.PATH].join(delimiter);
  process.env.CNI_PATH = join(prefix, 'usr/lib/cni');
  for (const program of ['containerd', 'etcd']) run([program, '--version']);
}
