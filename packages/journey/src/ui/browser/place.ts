// Where the reader is. All of it is in the URL, so that a reload, a bookmark and the Back button keep it.
import { useEffect, useState } from 'preact/hooks';
import type { Reference } from '../protocol.ts';

const FIELDS = [
  'view',
  'namespace',
  'q',
  'state',
  'kind',
  'subject',
  'in',
  'tab',
  'change',
  'log',
  'previous',
] as const;

/** What is absent from the URL is empty. */
export type Place = Record<(typeof FIELDS)[number], string>;

export const token = new URLSearchParams(location.search).get('token') ?? '';

function currentPlace(): Place {
  const query = new URLSearchParams(location.search);
  // Every field is there, which the compiler cannot see.
  return Object.fromEntries(FIELDS.map((field) => [field, query.get(field) ?? ''])) as Place;
}

let place = currentPlace();
let pendingUrl: ReturnType<typeof setTimeout> | undefined;
let onMove = (_: Place) => {};

export function queryOf(fields: object): string {
  const given = Object.entries(fields).filter(([, value]) => value);
  return `?${new URLSearchParams([['token', token], ...given])}`.replaceAll('%2F', '/');
}

export const hrefOf = (change: Partial<Place>): string => queryOf({ ...place, ...change });

/** A step that the Back button undoes. */
export function go(change: Partial<Place>): void {
  if (pendingUrl) saveUrl();
  place = { ...place, ...change };
  if (hrefOf({}) !== location.search) history.pushState(null, '', hrefOf({}));
  onMove(place);
}

/** For typing and arrow keys. Browsers refuse to change the URL as often as a held key repeats. */
export function adjust(change: Partial<Place>): void {
  place = { ...place, ...change };
  pendingUrl ??= setTimeout(saveUrl, 150);
  onMove(place);
}

function saveUrl(): void {
  clearTimeout(pendingUrl);
  pendingUrl = undefined;
  history.replaceState(null, '', hrefOf({}));
}

export function selecting(reference?: Reference): Partial<Place> {
  return { subject: reference?.subject ?? '', in: reference?.namespace ?? '', change: '', log: '', previous: '' };
}

/** For the root of the page alone. */
export function usePlace(): Place {
  const [shown, show] = useState(place);
  useEffect(() => {
    onMove = show;
    show(place);
    const follow = () => {
      place = currentPlace();
      show(place);
    };
    addEventListener('popstate', follow);
    return () => removeEventListener('popstate', follow);
  }, []);
  return shown;
}
