import type { User } from '@coracle/api/access';
import { asAuthenticated } from '@coracle/api/access';

const FORM = 'token,user,uid[,"group,group"] with commas between';

/** Each would otherwise become part of a user's or a group's name. */
const SLIPS = [
  [/[\0\uFFFD]/, 'it is not UTF-8; save the file as UTF-8'],
  [/\s#/, 'a comment needs a line of its own'],
  [/(^|,)\s*['‘“„]/, 'only straight double quotation marks may enclose a field'],
] as const;

const isHeading = (token: string, uid: string) =>
  /^token$/i.test(token) ||
  (/^([a-z]+[_-]?)?(token|secret|password)$/i.test(token) && /^(user[ _-]?)?u?id$/i.test(uid));

/** Reads CSV lines of the form `token,user,uid,"group,group"`. An error never quotes a token. */
export function parseTokenFile(text: string): Map<string, User> {
  const users = new Map<string, User>();
  text.split(/\r\n|\r|\n/).forEach((line, index) => {
    if (/^(\s*#|[\s,]*$)/.test(line)) return;
    const fault = (cause: string) => new Error(`line ${index + 1}: ${cause}`);
    const slip = SLIPS.find(([pattern]) => pattern.test(line));
    if (slip) throw fault(slip[1]);
    const fields = splitFields(line.trim());
    if (!fields) throw fault('a quotation mark is misplaced or not closed');
    const [token, username, uid, groups = '', ...rest] = fields;
    if (uid === undefined) throw fault(`expected ${FORM}, but found ${fields.length} of 3 columns`);
    if (rest.some(Boolean)) throw fault('there are more than 4 columns; put the groups in quotation marks');
    if (!token || /\s/.test(token)) throw fault('the token is empty or has a space in it');
    if (isHeading(token, uid)) throw fault('remove the heading row, whose first word would be a valid token');
    if (/[^!-~]/.test(token)) throw fault('the token has a character that is not printable ASCII');
    if (/;.*;/.test(token)) throw fault(`expected ${FORM}, but found semicolons`);
    if (!username) throw fault('the user name is empty');
    if (users.has(token)) throw fault('an earlier line has the same token');
    const groupNames = groups.split(',').map((group) => group.trim());
    users.set(token, asAuthenticated({ username, uid: uid || undefined, groups: groupNames.filter(Boolean) }));
  });
  return users;
}

function splitFields(line: string): string[] | undefined {
  const field = /(?:\s*"((?:[^"]|"")*)"\s*|([^",]*))(,|$)/y;
  const fields: string[] = [];
  for (let match = field.exec(line); match; match = field.exec(line)) {
    fields.push(match[1]?.replaceAll('""', '"') ?? match[2]?.trim() ?? '');
    if (!match[3]) return fields;
  }
  return undefined;
}
