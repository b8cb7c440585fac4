import { chownSync, existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { decodeText, isPlainObject, messageOf } from '@coracle/api';
import { Document, isMap, isSeq, parse, parseAllDocuments } from 'yaml';
import { ClusterError } from '../../system/cluster-error.ts';
import { writeDurably } from '../../system/files.ts';
import { isRoot } from '../../system/processes.ts';
import { giveToUser, makeUserFolder } from '../../system/sudo.ts';
import type { DataFolder } from '../folder/data-folder.ts';

// The kubeconfig that the user keeps other clusters in. Only our three entries change; comments stay.

const SECTIONS = ['clusters', 'users', 'contexts'] as const;

function parseKubeconfig(text: string): Document {
  const documents = parseAllDocuments(text, { uniqueKeys: false });
  const problem = documents.flatMap(({ errors }) => errors)[0];
  // The rest of the message quotes the file, which holds keys.
  if (problem) throw new Error(problem.message.split('\n')[0]?.replace(/:$/, ''));
  const [document, second] = documents.filter((each) => each.toJS() !== null);
  if (!document) return new Document({ apiVersion: 'v1', kind: 'Config' });
  if (second) throw new Error('it holds several documents');
  const content: unknown = document.toJS();
  if (!isPlainObject(content)) throw new Error('it is not a mapping');
  const notList = SECTIONS.find((section) => (content[section] ?? null) !== null && !isSeq(document.get(section)));
  if (notList) throw new Error(`${notList} is not a list`);
  return document;
}

/** Throws if the file is there but cannot be merged into. */
export function readUserKubeconfig(path: string): { document: Document; isJson: boolean } {
  try {
    const text = existsSync(path) ? decodeText(readFileSync(path)) : '';
    return { document: parseKubeconfig(text), isJson: /^\s*\{\s*"/.test(text) };
  } catch (error) {
    throw new ClusterError(`Cannot change the kubeconfig ${path}: ${messageOf(error)}. It was left as it is.`);
  }
}

function edit(path: string, change: (document: Document) => void): void {
  const { document, isJson } = readUserKubeconfig(path);
  change(document);
  const owner = statSync(path, { throwIfNoEntry: false });
  const target = owner ? realpathSync(path) : path;
  makeUserFolder(dirname(target));
  writeDurably(target, isJson ? `${JSON.stringify(document.toJS(), null, 2)}\n` : document.toString({ lineWidth: 0 }));
  // Under sudo, the new file would be root's.
  if (owner && isRoot()) chownSync(target, owner.uid, owner.gid);
  else giveToUser(target);
}

function removeEntries(document: Document, name: string): void {
  for (const section of SECTIONS) {
    const list = document.get(section);
    if (isSeq(list)) list.items = list.items.filter((item) => !isMap(item) || item.get('name') !== name);
  }
}

/** Adds the cluster's administrator as a context, and makes that the current one. */
export function mergeKubeconfig(folder: DataFolder, path: string): void {
  const name = folder.contextName;
  const own = parse(readFileSync(folder.kubeconfig, 'utf8'));
  const entries = {
    clusters: own.clusters[0],
    users: own.users[0],
    contexts: { context: { cluster: name, user: name } },
  };
  edit(path, (document) => {
    removeEntries(document, name);
    for (const section of SECTIONS) {
      const list = document.get(section);
      if (!isSeq(list) || list.items.length === 0) document.set(section, document.createNode([]));
      document.addIn([section], document.createNode({ ...entries[section], name }));
    }
    document.set('current-context', name);
  });
}

export function unmergeKubeconfig(folder: DataFolder, path: string): void {
  if (!existsSync(path)) return;
  edit(path, (document) => {
    removeEntries(document, folder.contextName);
    if (document.get('current-context') === folder.contextName) document.set('current-context', '');
  });
}
