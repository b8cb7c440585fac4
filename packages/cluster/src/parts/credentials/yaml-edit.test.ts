import { readYaml } from '@coracle/api/yaml';
import { expect, test } from 'vitest';
import { editYaml } from './yaml-edit.ts';

/** Swaps the last user for a new one, and chooses a context. */
function edited(text: string): string {
  const [{ value: before }] = readYaml(text);
  const users = [...(before.users ?? []).slice(0, -1), { name: 'new' }];
  return editYaml(text, before, { ...before, users, 'current-context': 'new' });
}

test('comments, indentation and the spelling of other entries stay', () => {
  const kept = "# mine\nusers: # all\n  # first\n  - name: 'a' # work\n    skip: yes\n";
  expect(edited(`${kept}  - name: old\n    user: {}\n\n# last\nkind: Config\n`)).toBe(
    `${kept}  - name: new\n\n# last\nkind: Config\ncurrent-context: new\n`,
  );
});

test.for(['users: []', 'users:', 'users: [\n  {name: old}\n]'])('only the section %j is written anew', (section) => {
  expect(edited(`# mine\n${section}\ncurrent-context: old`)).toBe(
    '# mine\nusers:\n- name: new\ncurrent-context: new\n',
  );
});

test.for(['{users: [{name: old}], a: old}', 'users:\n- name: &n old\na: *n'])('all of %j is written anew', (text) => {
  expect(edited(text)).toBe('users:\n- name: new\na: old\ncurrent-context: new\n');
});
