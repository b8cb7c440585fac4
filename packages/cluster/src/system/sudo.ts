import { lchownSync, mkdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname } from 'node:path';
import { readIfPresent } from './files.ts';
import { isRoot } from './processes.ts';

// Nodes need sudo and kubectl does not, so the kubeconfig must be where the person who typed the command can read it.

export function sudoUser(): { uid: number; gid: number } | undefined {
  const [uid, gid] = [Number(process.env.SUDO_UID), Number(process.env.SUDO_GID)];
  return isRoot() && uid > 0 && gid >= 0 ? { uid, gid } : undefined;
}

export function userHome(): string {
  const user = sudoUser();
  const accounts = user ? (readIfPresent('/etc/passwd') ?? '').split('\n').map((line) => line.split(':')) : [];
  return accounts.find(([, , uid]) => Number(uid) === user?.uid)?.[5] ?? homedir();
}

export function giveToUser(path: string): void {
  const user = sudoUser();
  if (user) lchownSync(path, user.uid, user.gid);
}

/** Makes a private folder, and any above it that are missing, for the person who typed the command. */
export function makeUserFolder(path: string): void {
  const firstMade = mkdirSync(path, { recursive: true, mode: 0o700 });
  for (let folder = path; firstMade && folder.length >= firstMade.length; folder = dirname(folder)) giveToUser(folder);
}
