// Finds the way through JSON without parsing it, for a tenth of the cost. A text may be anything that a client sent.
// Bytes are what Coracle stored, which is valid and has no white space.
const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;

/** The index of the quote that closes the string opened at `start`, or the text's length if none does. */
export function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(end - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

/** The index of the first bracket, brace, comma or colon from `start` on that is in no string, or -1. */
export function nextPunctuation(text: string, start: number): number {
  for (let at = start; at < text.length; at++) {
    switch (text.charCodeAt(at)) {
      case QUOTE:
        at = endOfString(text, at);
        break;
      case COMMA:
      case COLON:
      case OPEN_BRACE:
      case CLOSE_BRACE:
      case OPEN_BRACKET:
      case CLOSE_BRACKET:
        return at;
    }
  }
  return -1;
}

/** The offset just past the value that begins at `start`. */
export function endOfValue(json: Buffer, start: number): number {
  const { length } = json;
  let depth = 0;
  for (let at = start; at < length; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      for (at++; at < length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++;
      if (depth === 0) return at + 1;
    } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      depth++;
    } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
      if (--depth <= 0) return depth === 0 ? at + 1 : at;
    } else if (byte === COMMA && depth === 0) {
      return at;
    }
  }
  return length;
}

/** Where the value of a member begins, in the object that begins at `start`. The name must need no escapes. */
export function findMember(json: Buffer, start: number, name: string): number | undefined {
  if (json[start] !== OPEN_BRACE) return undefined;
  for (let key = start + 1; json[key] === QUOTE; ) {
    const value = endOfValue(json, key) + 1;
    if (value - key === name.length + 3 && spells(json, key + 1, name)) return value;
    const end = endOfValue(json, value);
    if (json[end] !== COMMA) break;
    key = end + 1;
  }
  return undefined;
}

/** From the comma before a member to the end of its value. An object's first member has no such range. */
export function rangeOfLaterMember(json: Buffer, start: number, name: string): [number, number] | undefined {
  const value = findMember(json, start, name);
  if (value === undefined) return undefined;
  const comma = value - `,"${name}":`.length;
  return json[comma] === COMMA ? [comma, endOfValue(json, value)] : undefined;
}

function spells(json: Buffer, start: number, name: string): boolean {
  for (let at = 0; at < name.length; at++) if (json[start + at] !== name.charCodeAt(at)) return false;
  return true;
}
