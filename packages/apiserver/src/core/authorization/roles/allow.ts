import type { PolicyRule } from '@coracle/api';

export const READ = 'get list watch';
export const WRITE = 'create delete deletecollection patch update';

const words = (text: string) => text.split(/\s+/);

/** A rule from lists of words. The core group is the empty string. */
export function allow(verbs: string, group: string, resources: string, names?: string): PolicyRule {
  const rule = { verbs: words(verbs), apiGroups: [group], resources: words(resources) };
  return names ? { ...rule, resourceNames: words(names) } : rule;
}

export function allowPaths(paths: string): PolicyRule {
  return { verbs: ['get'], nonResourceURLs: words(paths) };
}
