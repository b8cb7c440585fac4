import type { Branch } from '@coracle/journey';
import { paint } from '../terminal.ts';
import { harmless } from './diagnosis.ts';

/** A heading for each object, and under it a line for each change: when, by whom, what. */
export function formatTree(unchecked: readonly Branch[]): string {
  const roots = harmless(unchecked);
  const momentsOf = (branch: Branch): Branch['moments'] => [...branch.moments, ...branch.branches.flatMap(momentsOf)];
  const all = roots.flatMap(momentsOf);
  const clock = (at: number) => `${Math.round(at)} ms`;
  const timeWidth = Math.max(...all.map(({ at }) => clock(at).length));
  const writerWidth = Math.max(...all.map(({ writer }) => writer.length));

  function format({ label, moments, branches }: Branch, joint: string, indent: string): string[] {
    const stem = paint('dim', indent + (branches.length > 0 ? '│ ' : '  '));
    const changes = moments.flatMap(({ at, writer, summary, after, details }) => [
      `${stem}${clock(at).padStart(timeWidth)}  ${paint('cyan', writer.padEnd(writerWidth))}  ${summary.replaceAll('\n', ' ')}${after ? paint('dim', `  ← ${after}`) : ''}`,
      ...details.map((detail) => stem + ' '.repeat(timeWidth + writerWidth + 6) + paint('dim', detail)),
    ]);
    const below = branches.flatMap((branch, index) =>
      index < branches.length - 1
        ? format(branch, `${indent}├─ `, `${indent}│  `)
        : format(branch, `${indent}└─ `, `${indent}   `),
    );
    return [(joint && paint('dim', joint)) + paint('bold', label), ...changes, ...below];
  }

  return roots.flatMap((root) => format(root, '', '')).join('\n');
}
