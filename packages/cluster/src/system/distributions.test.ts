import { expect, test } from 'vitest';
import { howToInstall } from './distributions.js';

const missing = ['etcd-server', 'etcd-client', 'runc', 'containernetworking-plugins', 'conntrack'];
const apt = 'sudo apt-get install etcd-server etcd-client runc containernetworking-plugins conntrack';
const dnf = 'sudo dnf install etcd runc containernetworking-plugins conntrack-tools';
const pacman = 'sudo pacman -S --needed runc cni-plugins conntrack-tools && yay -S etcd  # or another AUR helper';

test.each([
  ['VERSION_ID="13"\nID=debian\n', apt],
  ['ID=linuxmint\nID_LIKE=ubuntu\n', apt],
  ['ID=fedora\n', dnf],
  ['ID="rocky"\r\nID_LIKE="rhel centos fedora"\r\n', dnf],
  ["\ufeffID='arch'", pacman],
  ['ID=manjaro\nID_LIKE=arch\n', pacman],
])('the system %j gets its own install command', (osRelease, command) => {
  expect(howToInstall(missing, osRelease)).toBe(command);
});

test.each(['ID=alpine\n', 'ID=constructor\n', ''])(
  "the unknown system %j gets Debian's names, and no command",
  (osRelease) => {
    expect(howToInstall(['runc'], osRelease)).toBe("your system's installer, for what Debian calls runc");
  },
);
