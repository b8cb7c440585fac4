import { useEffect } from 'preact/hooks';
import { go, type Place, selecting } from './place.ts';

export const TABS = [
  { tab: '', title: 'Journey' },
  { tab: 'logs', title: 'Logs' },
  { tab: 'history', title: 'History' },
  { tab: 'waterfall', title: 'Waterfall' },
];

export const VIEWS = [
  { view: '', title: 'List', key: 'l' },
  { view: 'map', title: 'Map', key: 'm' },
  { view: 'nodes', title: 'Nodes', key: 'n' },
];

export const SHORTCUTS = [
  ['/', 'Search'],
  ['↑ ↓ j k', 'Choose a row'],
  ['Enter', 'Go to its detail'],
  ['1 2 3 4', 'Journey, logs, history, waterfall'],
  ['c', 'Copy the first command'],
  ['l m n', 'List, map, nodes'],
  ['Esc', 'Close the detail'],
] as const;

export const focus = (id: 'search' | 'rows' | 'detail'): void => document.getElementById(id)?.focus();

export const hasModifier = ({ ctrlKey, metaKey, altKey }: KeyboardEvent): boolean => ctrlKey || metaKey || altKey;

export const isTyping = ({ target }: KeyboardEvent): boolean =>
  target instanceof HTMLSelectElement || (target instanceof HTMLInputElement && target.type !== 'checkbox');

export function closeDetail(): void {
  go(selecting());
  // On a phone, the list is hidden until the next frame.
  requestAnimationFrame(() => focus('rows'));
}

/** The keys that work everywhere. The list has its own. */
export function useShortcuts({ subject }: Place): void {
  useEffect(() => {
    const actions = new Map<string, () => void>([
      ['/', () => focus('search')],
      ...VIEWS.map(({ key, view }) => [key, () => go({ view })] as const),
    ]);
    if (subject) {
      actions.set('Escape', closeDetail);
      actions.set('c', () => document.querySelector<HTMLElement>('.command button')?.click());
      for (const [index, { tab }] of TABS.entries()) actions.set(String(index + 1), () => go({ tab }));
    }
    const act = (event: KeyboardEvent) => {
      const action = actions.get(event.key);
      if (!action || hasModifier(event) || isTyping(event)) return;
      event.preventDefault();
      action();
    };
    addEventListener('keydown', act);
    return () => removeEventListener('keydown', act);
  }, [subject]);
}
