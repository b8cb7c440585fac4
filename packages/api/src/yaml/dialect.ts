// js-yaml scans YAML 1.2, and Kubernetes an older dialect. They differ over a few pairs of characters, whose meaning
// depends on the kind of scalar that they stand in. So each pair gets a mark that js-yaml takes for a letter, and the
// mark is taken out of the finished scalar, whose kind is then known.

/** Unicode sets these aside for a program's own use. */
const LETTER = '\ufdd0';
const BACKSLASH = '\ufdd1';
const EMPTY_LINE = '\ufdd2';
const MARKS = /[\ufdd0-\ufdd2]/g;

/** `[fd00::]` and `{k: -}`, where the last sign belongs to the scalar. In `{"k":}` the mark is an empty value. */
const SIGN_BEFORE_END = /(?::|(?<=[\s[{,:])-)(?=[,\]}])/g;
/** `"it\'s"`, and empty lines after an escaped line break. A doubled backslash is matched so as to be passed over. */
const ESCAPES = /\\(?:[\\']|\n[ \t\n]*\n)/g;
/** Kubernetes takes these for line breaks, which end a comment or a scalar and trim the space around them. */
export const SEPARATOR = /[\u2028\u2029]/;
export const SEPARATOR_ADVICE = 'write a Unicode line separator as \\u2028 or \\u2029, in double quotes';
const SEPARATOR_THAT_ACTS = /[\u2028\u2029](?:(?=[ \t\n])|(?<=(?:[ \t\n]|#.*)[\u2028\u2029]))/;
const OWN_MARK = /[\ufdd0-\ufdd2]|\\(?:u|U0000)[fF][dD]{2}[0-2]/;

/** The first place where the text would be misread. */
export function unreadablePart(text: string): { index: number; reason: string } | undefined {
  const [separator, mark] = [text.search(SEPARATOR_THAT_ACTS), text.search(OWN_MARK)];
  if (separator >= 0) return { index: separator, reason: SEPARATOR_ADVICE };
  return mark >= 0 ? { index: mark, reason: 'U+FDD0 to U+FDD2 are not characters' } : undefined;
}

/** Every line keeps its number. */
export function withMarks(text: string): string {
  return text.replace(SIGN_BEFORE_END, `$&${LETTER}`).replace(ESCAPES, (pair) => {
    if (pair === '\\\\') return pair;
    return pair === "\\'" ? `${BACKSLASH}'` : EMPTY_LINE.repeat(pair.split('\n').length - 2) + pair;
  });
}

export function withoutMarks(scalar: string, isDoubleQuoted: boolean): string {
  return scalar.replace(MARKS, (mark) => {
    if (isDoubleQuoted) return mark === EMPTY_LINE ? '\n' : '';
    return mark === BACKSLASH ? '\\' : '';
  });
}
