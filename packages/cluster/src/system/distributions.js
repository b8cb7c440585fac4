// Plain JavaScript, because set-up runs it on a fresh clone. Packages go by Debian's names everywhere else.
import { existsSync, readFileSync } from 'node:fs';

/** Each family of distributions, with the packages that it names differently. */
const families = {
  debian: { install: 'apt-get install' },
  fedora: {
    install: 'dnf install',
    names: {
      'busybox-static': 'busybox',
      conntrack: 'conntrack-tools',
      'docker-registry': 'docker-distribution',
      'etcd-client': 'etcd',
      'etcd-server': 'etcd',
      iproute2: 'iproute',
      iptables: 'iptables-nft',
      mount: 'util-linux',
      'nginx-light': 'nginx',
      'openssh-client': 'openssh-clients',
    },
  },
  arch: {
    install: 'pacman -S --needed',
    names: {
      'busybox-static': 'busybox',
      conntrack: 'conntrack-tools',
      'containernetworking-plugins': 'cni-plugins',
      'etcd-client': 'etcd',
      'etcd-server': 'etcd',
      mount: 'util-linux',
      'nginx-light': 'nginx',
      'openssh-client': 'openssh',
    },
    // One unknown name would make pacman install nothing.
    inAur: ['docker-registry', 'etcd', 'mmdebstrap'],
  },
};

function readOsRelease() {
  const file = ['/etc/os-release', '/usr/lib/os-release'].find((path) => existsSync(path));
  return file ? readFileSync(file, 'utf8') : '';
}

export function familyOf(osRelease = readOsRelease()) {
  const words = (key) => new RegExp(`^\\s*${key}=(.*)`, 'm').exec(osRelease)?.[1].match(/[\w.-]+/g) ?? [];
  const ids = [...words('ID'), ...words('ID_LIKE')].map((id) => (id === 'ubuntu' ? 'debian' : id));
  return ids.find((id) => Object.hasOwn(families, id));
}

export function howToInstall(debianPackages, osRelease) {
  const family = families[familyOf(osRelease)];
  const packages = [...new Set(debianPackages.map((name) => family?.names?.[name] ?? name))];
  if (!family) return `your system's installer, for what Debian calls ${packages.join(' ')}`;
  const fromAur = packages.filter((name) => family.inAur?.includes(name));
  const own = packages.filter((name) => !fromAur.includes(name));
  return [
    ...(own.length > 0 ? [`sudo ${family.install} ${own.join(' ')}`] : []),
    ...(fromAur.length > 0 ? [`yay -S ${fromAur.join(' ')}  # or another AUR helper`] : []),
  ].join(' && ');
}
