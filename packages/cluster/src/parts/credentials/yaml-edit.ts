// Changes a YAML file that a person keeps, line by line, so that their comments and layout stay.
import { equalJson } from '@coracle/api';
import { readYaml, writeYaml, YamlError } from '@coracle/api/yaml';

type Content = Record<string, unknown>;

/**
 * `text` reads as `before`, and the result as `after`, which has the same top-level keys or more. A layout that cannot
 * be changed by lines, such as one `{…}` for the whole, is written anew, as kubectl writes every kubeconfig.
 */
export function editYaml(text: string, before: Content, after: Content): string {
  const lines = text.trimEnd().split(/\r\n?|\n/);
  for (const [key, value] of Object.entries(after))
    if (!equalJson(before[key], value)) setKey(lines, key, before[key], value);
  const edited = `${lines.join('\n')}\n`;
  return readsAs(edited, after) ? edited : writeYaml(after);
}

const linesOf = (value: unknown) => writeYaml(value).trimEnd().split('\n');
const isFiller = (line = '') => /^\s*(#|$)/.test(line);

function setKey(lines: string[], key: string, old: unknown, value: unknown): void {
  const start = lines.findIndex((line) => line.startsWith(`${key}:`));
  if (start < 0) {
    lines.push(...linesOf({ [key]: value }));
    return;
  }
  let end = start + 1;
  while (end < lines.length && !/^([^\s#\]}-]|---)/.test(lines[end] ?? '')) end++;
  while (isFiller(lines[end - 1])) end--;
  const section = lines.slice(start, end);
  const edited = Array.isArray(old) && Array.isArray(value) ? editList(section, old, value) : undefined;
  lines.splice(start, section.length, ...(edited ?? linesOf({ [key]: value })));
}

/** Takes out the items that have gone, and adds the new ones at the end. Gives nothing unless each has a dash. */
function editList(section: string[], old: unknown[], items: unknown[]): string[] | undefined {
  const indent = /^ *(?=-( |$))/.exec(section.slice(1).find((line) => !isFiller(line)) ?? '')?.[0];
  if (indent === undefined || items.length === 0) return undefined;
  let index = -1;
  const kept = section.filter((line) => {
    if (line.startsWith(`${indent}-`)) index++;
    return index < 0 || isFiller(line) || items.includes(old[index]);
  });
  const added = items.filter((item) => !old.includes(item)).flatMap((item) => linesOf([item]));
  return [...kept, ...added.map((line) => indent + line)];
}

function readsAs(text: string, content: Content): boolean {
  try {
    const values = [...readYaml(text)].map(({ value }) => value);
    return equalJson(values, [content]);
  } catch (error) {
    if (error instanceof YamlError) return false;
    throw error;
  }
}
