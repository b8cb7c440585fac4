// Writes declarations as Markdown, one page for each module.
import { format } from 'prettier';
import { type Category, type Declared, withExports } from './declarations.ts';

export interface Module {
  /** As it is imported. */
  name: string;
  /** Its declaration file. */
  types: string;
  /** The name of its page. */
  page: string;
}

const TITLES: Record<Category, string> = {
  class: 'Classes',
  function: 'Functions',
  constant: 'Constants',
  type: 'Types',
};

/** There are hundreds, and `kubectl explain` is their reference. */
const isBuiltIn = ({ file }: Declared) => file.endsWith('/kinds.generated.d.ts');

const byName = (a: Declared, b: Declared) => a.name.localeCompare(b.name, 'en');

interface Section {
  title: string;
  entries: Declared[];
}

/** The text of each module's page. What several modules name is described on the page of the first. */
export function renderPages(modules: Module[], folder: string): Promise<Map<string, string>> {
  const files = modules.map(({ types }) => types);
  return withExports(files, folder, async (exported) => {
    const pages = new Map<string, string>();
    const places = new Map<number, { page: string; anchor: string }>();
    for (const [index, { name, page }] of modules.entries()) {
      const all = exported[index] ?? [];
      const own = all.filter((each) => !isBuiltIn(each));
      const sections = sectionsOf(own, new Set(places.keys()));
      for (const [id, anchor] of anchorsOf(sections)) places.set(id, { page, anchor });
      const link = ({ id, name }: Declared) => {
        const place = places.get(id);
        return place ? `[\`${name}\`](${place.page === page ? '' : place.page}#${place.anchor})` : `\`${name}\``;
      };

      const parts = [`# \`${name}\``, '<!-- Generated from the source by `npm run reference`. Do not edit. -->'];
      parts.push(sections.map(({ title, entries }) => `- ${title}: ${entries.map(link).join(', ')}`).join('\n'));
      for (const { title, entries } of sections) {
        parts.push(`## ${title}`);
        for (const entry of entries) parts.push(await renderEntry(entry, link));
      }
      parts.push(...renderBuiltIn(all.filter(isBuiltIn)));
      pages.set(page, `${parts.join('\n\n')}\n`);
    }
    return pages;
  });
}

function sectionsOf(exported: Declared[], describedElsewhere: Set<number>): Section[] {
  const reached = new Map(exported.map((each) => [each.id, each]));
  // A Map's iteration also visits what is added meanwhile.
  for (const entry of reached.values()) {
    for (const used of entry.uses()) {
      if (!isBuiltIn(used) && !describedElsewhere.has(used.id) && !reached.has(used.id)) reached.set(used.id, used);
    }
  }
  const sections = Object.entries(TITLES).map(([category, title]) => {
    return { title, entries: exported.filter((each) => each.category === category) };
  });
  sections.push({ title: 'Types that are not exported', entries: [...reached.values()].slice(exported.length) });
  return sections
    .filter(({ entries }) => entries.length > 0)
    .map(({ title, entries }) => ({ title, entries: entries.toSorted(byName) }));
}

/** As GitHub makes them: in lower case, and with a number if one repeats. */
function anchorsOf(sections: Section[]): Map<number, string> {
  const counts = new Map<string, number>();
  const anchors = sections.flatMap(({ entries }) =>
    entries.map(({ id, name }): [number, string] => {
      const slug = name.toLowerCase();
      const count = counts.get(slug) ?? 0;
      counts.set(slug, count + 1);
      return [id, count > 0 ? `${slug}-${count}` : slug];
    }),
  );
  return new Map(anchors);
}

async function renderEntry(entry: Declared, link: (used: Declared) => string): Promise<string> {
  const code = await format(entry.code, { parser: 'typescript', singleQuote: true, printWidth: 120 });
  const used = [...new Set(entry.uses().toSorted(byName).map(link))];
  const parts = [
    `### \`${entry.name}\``,
    entry.comment,
    `\`\`\`ts\n${code}\`\`\``,
    used.length > 0 && `See ${used.join(', ')}.`,
  ];
  return parts.filter(Boolean).join('\n\n');
}

function renderBuiltIn(builtIn: Declared[]): string[] {
  const rows = builtIn.toSorted(byName).flatMap(({ name, code, comment }) => {
    const type = /: Resource<(\w+)>/.exec(code)?.[1];
    return type ? `| \`${name}\` | \`${type}\` | ${comment.replaceAll('|', '\\|').replaceAll('\n', ' ')} |` : [];
  });
  if (rows.length === 0) return [];
  return [
    '## Built-in kinds',
    'The types of their parts, such as `PodSpec`, are exported too. An editor or `kubectl explain` describes each field.',
    ['| Resource | Type | What it is |', '| --- | --- | --- |', ...rows].join('\n'),
  ];
}
