import { chownSync, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { decodeText, isPlainObject, messageOf, stringifyJson } from '@coracle/api';
import { readYaml } from '@coracle/api/yaml';
import { ClusterError } from '../../system/cluster-error.ts';
import { writeDurably } from '../../system/files.ts';
import { isRoot } from '../../system/processes.ts';
import { giveToUser, makeUserFolder } from '../../system/sudo.ts';
import type { DataFolder } from '../folder/data-folder.ts';
import { DEFAULT_NAME } from '../folder/names.ts';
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

const named = (name: string, entries: Content[]) => entries.find((entry) => entry?.name === name);

function remove(content: Content, names: readonly unknown[]): void {
  for (const section of SECTIONS)
    if (content[section])
      content[section] = entriesOf(content, section).filter((entry) => !names.includes(entry?.name));
  if (names.includes(content['current-context'])) content['current-context'] = '';
}

/** Nothing, if the file is lost or damaged: such a cluster can still be purged. */
function ownKubeconfig(folder: DataFolder): Content {
  try {
    return readUserKubeconfig(folder.kubeconfig).content;
  } catch {
    return {};
  }
}

/**
 * The names under which this cluster stands in `content`. It may have been merged before it had its name, and the
 * default cluster as plain `coracle`. A name that other clusters can have counts only if its entry leads to this one.
 */
function mergedNames(folder: DataFolder, content: Content): string[] {
  const own = ownKubeconfig(folder);
  const ours = entriesOf(own, 'clusters')[0]?.cluster;
  const leadsHere = (name: string) => {
    const theirs = named(name, entriesOf(content, 'clusters'))?.cluster;
    if (!isPlainObject(ours) || !isPlainObject(theirs)) return name === folder.contextName;
    return ['server', 'certificate-authority-data'].some((field) => ours[field] === theirs[field]);
  };
  const shared = [folder.contextName, String(own['current-context'])].filter((name) => name.startsWith('coracle-'));
  if (folder.name === DEFAULT_NAME) shared.push('coracle');
  return [folder.namelessContextName, ...shared.filter(leadsHere)];
}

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
    remove(content, [name, ...mergedNames(folder, content)]);
    for (const section of SECTIONS) content[section] = [...entriesOf(content, section), { ...entries[section], name }];
    content['current-context'] = name;
  });
}

export function unmergeKubeconfig(folder: DataFolder, path: string): void {
  if (existsSync(path)) edit(path, (content) => remove(content, mergedNames(folder, content)));
}
