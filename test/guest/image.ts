// The disks of a Debian 13, built from Debian's archive.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import requirements from '../../packages/cluster/src/system/requirements.json' with { type: 'json' };

/**
 * A `stock` system has none of Coracle's programs. They wait in an apt repository on its disk, for set-up to install.
 * A `prepared` one is as set-up leaves it, which saves the minutes that apt takes under emulation.
 */
export type Edition = 'stock' | 'prepared';

export const guestUser = { name: 'user', id: 1000, checkout: '/home/user/coracle' };

const basePackages = [
  ...['linux-image-amd64', 'kmod', 'udev', 'systemd-sysv', 'dbus', 'libpam-systemd', 'procps', 'iproute2'],
  ...['curl', 'libatomic1', 'openssh-server', 'sudo', 'ufw', 'zstd'],
];

const coraclePackages = [
  ...[requirements.controlPlane, requirements.snapshots, requirements.nodes, requirements.ingress].flatMap((group) =>
    Object.values(group),
  ),
  requirements.cni.package,
];

const installable = [
  ...coraclePackages,
  ...Object.values(requirements.registry),
  'firewalld',
  'docker.io',
  'docker-cli',
  'docker-compose',
];

/** Drivers of hardware that the guest lacks. Indexing them would be a large part of the build. */
const leftOut = [
  'sound',
  ...['gpu', 'iio', 'infiniband', 'media', 'net/ethernet', 'net/wireless', 'scsi', 'usb'].map(
    (name) => `drivers/${name}`,
  ),
].map((folder) => `--dpkgopt='path-exclude=*/modules/*/kernel/${folder}/*'`);

/** Runs before the kernel is installed. Under emulation, the usual initramfs takes long to unpack. */
const smallInitramfs = `
mkdir -p "$1/etc/initramfs-tools/conf.d" "$1/usr/share/initramfs-tools/modules.d"
printf '%s\\n' MODULES=list COMPRESSLEVEL=1 >"$1/etc/initramfs-tools/conf.d/guest"
printf '%s\\n' virtio_pci virtio_blk ext4 crc32c_generic >"$1/usr/share/initramfs-tools/modules.d/guest"`;

const makeRepository = `
mkdir /srv/packages && cd /srv/packages
apt-get -qq install --yes --download-only --no-install-recommends ${[...new Set(installable)].sort().join(' ')}
# Under emulation, xz and each further checksum take long.
for file in /var/cache/apt/archives/*.deb; do
  dpkg-deb --raw-extract "$file" /tmp/package
  dpkg-deb --nocheck -Zzstd -z1 --build /tmp/package "$(basename "$file" | tr -d %)"
  rm -r /tmp/package
done
apt-ftparchive --no-md5 --no-sha1 --no-sha512 packages . >Packages
apt-ftparchive release . | grep -v ^Date: >/tmp/Release && mv /tmp/Release .`;

const editions = {
  stock: { packages: ['apt-utils', 'ca-certificates'], settings: makeRepository },
  prepared: { packages: coraclePackages, settings: 'systemctl --quiet disable etcd containerd' },
};

/** Runs inside the new system. */
const commonSettings = `
useradd --create-home --uid ${guestUser.id} --shell /bin/bash --password '*' ${guestUser.name}
echo '${guestUser.name} ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/guest
echo 'AuthorizedKeysFile ${guestUser.checkout}/.cache/guest.pub' >/etc/ssh/sshd_config.d/guest.conf
printf '%s\\n' '/dev/vda / ext4 defaults 0 0' '/dev/vdb ${guestUser.checkout} ext4 defaults 0 0' >/etc/fstab

printf '%s\\n' '[Match]' 'Name=en*' '[Network]' 'Address=10.0.2.15/24' 'Gateway=10.0.2.2' >/etc/systemd/network/guest.network
systemctl --quiet enable systemd-networkd ufw
systemctl --quiet mask apt-daily.timer apt-daily-upgrade.timer e2scrub_all.timer fstrim.timer
sed -i 's/^update_initramfs=.*/update_initramfs=no/' /etc/initramfs-tools/update-initramfs.conf
sed -i 's/^ENABLED=.*/ENABLED=yes/' /etc/ufw/ufw.conf
# Else the first boot would rebuild caches that are up to date.
/usr/lib/systemd/systemd-update-done`;

/** Runs last, since mmdebstrap needs Debian's archive until then. The ufw rule is what `ufw allow 22/tcp` writes. */
const finishingTouches = `
echo 'deb [trusted=yes] file:/srv/packages ./' >etc/apt/sources.list
rm -f etc/resolv.conf && echo 'nameserver 10.0.2.3' >etc/resolv.conf
echo guest >etc/hostname
echo '127.0.0.1 localhost guest' >etc/hosts
sed -i 's/^### RULES ###$/&\\n\\n### tuple ### allow tcp 22 0.0.0.0\\/0 any 0.0.0.0\\/0 in\\n-A ufw-user-input -p tcp --dport 22 -j ACCEPT/' etc/ufw/user.rules
cp "$NODE" usr/local/bin/node
mkdir -p usr/local/lib/node_modules && cp -r "$NPM" usr/local/lib/node_modules/npm
ln -s ../lib/node_modules/npm/bin/npm-cli.js usr/local/bin/npm`;

/** The tree is in a tmpfs that only this script sees. It goes with the script, and so does all that is mounted in it. */
const build = `
mount -t tmpfs -o size=4g,mode=755 tmpfs "$SCRATCH"
mmdebstrap --variant=apt --include="$PACKAGES" --essential-hook="$SMALL_INITRAMFS" ${leftOut.join(' ')} \\
  --customize-hook='chroot "$1" sh -ec "$SETTINGS"' trixie "$SCRATCH/system"
cd "$SCRATCH/system"
${finishingTouches}
cp -L vmlinuz "$IMAGE.kernel"
cp -L initrd.img "$IMAGE.initramfs"
mke2fs -q -t ext4 -d . "$IMAGE.draft" 10G`;

function recipeOf(edition: Edition) {
  const { packages, settings } = editions[edition];
  return {
    PACKAGES: [...new Set([...basePackages, ...packages])].join(','),
    SMALL_INITRAMFS: smallInitramfs,
    SETTINGS: settings + commonSettings,
  };
}

const cacheOf = (edition: Edition) => fileURLToPath(new URL(`../../.cache/guest/${edition}`, import.meta.url));

function stemOf(edition: Edition): string {
  const inputs = JSON.stringify([build, recipeOf(edition), process.version]);
  return join(cacheOf(edition), createHash('sha256').update(inputs).digest('hex').slice(0, 12));
}

export function imageOf(edition: Edition) {
  const stem = stemOf(edition);
  return { disk: `${stem}.disk`, kernel: `${stem}.kernel`, initramfs: `${stem}.initramfs` };
}

function npmFolder(): string {
  const command = execFileSync('sh', ['-c', 'command -v npm'], { encoding: 'utf8' }).trim();
  return dirname(dirname(realpathSync(command)));
}

/** Builds the image unless this recipe has been built before. Needs root and Debian's archive. */
export function ensureImage(edition: Edition): void {
  const [cache, stem, image] = [cacheOf(edition), stemOf(edition), imageOf(edition)];
  if (existsSync(image.disk)) return;
  console.log('Building a Debian 13 image, which takes a few minutes');
  const scratch = join(cache, 'scratch');
  mkdirSync(scratch, { recursive: true });
  for (const old of readdirSync(cache, { withFileTypes: true })) if (old.isFile()) rmSync(join(cache, old.name));

  const paths = { SCRATCH: scratch, IMAGE: stem, NODE: process.execPath, NPM: npmFolder(), TMPDIR: '/tmp' };
  const namespaces = ['--mount', '--propagation=private', '--pid', '--mount-proc', '--kill-child'];
  const { status, stderr } = spawnSync('unshare', [...namespaces, 'sh', '-ec', build], {
    env: { ...process.env, ...recipeOf(edition), ...paths },
    stdio: ['ignore', 'ignore', 'pipe'],
    encoding: 'utf8',
    maxBuffer: 2 ** 26,
  });
  if (status !== 0) throw new Error(`Cannot build the guest's image:\n${stderr.slice(-3000)}`);
  renameSync(`${stem}.draft`, image.disk);
}
