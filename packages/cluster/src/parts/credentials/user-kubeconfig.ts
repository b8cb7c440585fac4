import { chownSync, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { decodeText, isPlainObject, messageOf, stringifyJson } from '@coracle/api';
import { readYaml } from '@coracle/api/yaml';
import { ClusterError } from '../../system/cluster-error.ts';
import { writeDurably } from '../../system/files.ts';
import { isRoot } from '../../system/processes.ts';
import { giveToUser, makeUserFolder } from '../../system/sudo.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { editYaml } from './yaml-edit.ts';

// The kubeconfig that the user keeps other clusters in. Only our three entries change; comments stay.

const SECTIONS = ['clusters', 'users', 'contexts'] as const;

type Content = Record<string, unknown>;

function parseKubeconfig(text: string): Content {
  const [document, second] = readYaml(text);
  if (!document) return { apiVersion: 'v1', kind: 'Config' };
  if (second) throw new Error('it holds several documents');
  const content = document.value;
  if (!isPlainObject(content)) throw new Error('it is not a mapping');
  const notList = SECTIONS.find((section) => !Array.isArray(content[section] ?? []));
  if (notList) throw new Error(`${notList} is not a list`);
  return content;
}

/** Throws if the file is there but cannot be merged into. */
export function readUserKubeconfig(path: string): { text: string; content: Content } {
  try {
    const text = existsSync(path) ? decodeText(readFileSync(path)) : '';
    return { text, content: parseKubeconfig(text) };
  } catch (error) {
    throw new ClusterError(`Cannot change the kubeconfig ${path}: ${messageOf(error)}. It was left as it is.`);
  }
}

function edit(path: string, change: (content: Content) => void): void {
  const { text, content } = readUserKubeconfig(path);
  const changed = { ...content };
  change(changed);
  const owner = statSync(path, { throwIfNoEntry: false });
  const target = owner ? realpathSync(path) : path;
  makeUserFolder(dirname(target));
  writeDurably(target, /^\s*\{\s*"/.test(text) ? `${stringifyJson(changed, 2)}\n` : editYaml(text, content, changed));
  // Under sudo, the new file would be root's.
  if (owner && isRoot()) chownSync(target, owner.uid, owner.gid);
  else giveToUser(target);
}

function entriesOf(content: Content, section: string): Content[] {
  const entries = content[section];
  return Array.isArray(entries) ? entries : [];
}

const without = (name: string, entries: Content[]) => entries.filter((entry) => entry?.name !== name);

/** Adds the cluster's administrator as a context, and makes that the current one. */
export function mergeKubeconfig(folder: DataFolder, path: string): void {
  const name = folder.contextName;
  const own = parseKubeconfig(readFileSync(folder.kubeconfig, 'utf8'));
  const entries = {
    clusters: entriesOf(own, 'clusters')[0],
    users: entriesOf(own, 'users')[0],
    contexts: { context: { cluster: name, user: name } },
  };
  edit(path, (content) => {
    for (const section of SECTIONS)
      content[section] = [...without(name, entriesOf(content, section)), { ...entries[section], name }];
    content['current-context'] = name;
  });
}

export function unmergeKubeconfig(folder: DataFolder, path: string): void {
  if (!existsSync(path)) return;
  edit(path, (content) => {
    for (const section of SECTIONS)
      if (content[section]) content[section] = without(folder.contextName, entriesOf(content, section));
    if (content['current-context'] === folder.contextName) content['current-context'] = '';
  });
}
