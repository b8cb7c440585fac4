import { type ChangedField, isStatusPath, type ObjectHistory, type PastChange } from '@coracle/api';
import { describeFight, describeWriter, labelOf, plural } from '@coracle/journey';
import { paint } from '../terminal.ts';
import { harmless } from './diagnosis.ts';

/** A paragraph for each change. Unless `withStatus`, changes of the status in a row are counted in one line. */
export function formatHistory(unchecked: ObjectHistory, withStatus: boolean): string {
  const { changes, fights, hasValues, isTruncated } = harmless(unchecked);
  const lines = isTruncated ? [paint('dim', 'Earlier changes are no longer remembered.')] : [];
  let folded = 0;
  for (const [index, change] of changes.entries()) {
    if (withStatus || !change.isStatus) {
      const fields = change.fields.filter(({ path }) => withStatus || !isStatusPath(path));
      lines.push(...formatChange({ ...change, fields }));
      continue;
    }
    folded++;
    if (changes[index + 1]?.isStatus) continue;
    lines.push(paint('dim', `  then ${plural(folded, 'change')} of status, the last: ${oneLine(change.summary)}`));
    folded = 0;
  }
  const paragraphs = [
    lines.join('\n'),
    fights.map((fight) => paint('yellow', describeFight(fight))).join('\n'),
    hasValues
      ? ''
      : paint('dim', 'Values are left out, as they are of a Secret or of an object that you may not watch.'),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}

const oneLine = (text: string) => text.replaceAll('\n', ' ');

function formatChange(change: PastChange): string[] {
  const { id, time, summary, cause, fields, moreFields } = change;
  const when = new Date(time).toISOString();
  // The fields below say what such a summary would.
  const what = fields.length > 0 && /^changed( |$)/.test(summary) ? '' : `  ${oneLine(summary)}`;
  const after = cause && `  ← ${labelOf(cause.kind, cause.name)}: ${oneLine(cause.summary)}`;
  return [
    `${when}  ${paint('bold', id)}  ${paint('cyan', describeWriter(change))}${what}${after ? paint('dim', after) : ''}`,
    ...fields.map((field) => `    ${oneLine(formatField(field))}`),
    ...(moreFields > 0 ? [`    and ${plural(moreFields, 'more field')}`] : []),
  ];
}

function formatField({ path, action, from, to }: ChangedField): string {
  if (from && to) return `${path}: ${from} → ${to}`;
  const value = from ?? to;
  return `${path}: ${action}${value ? ` ${value}` : ''}`;
}
