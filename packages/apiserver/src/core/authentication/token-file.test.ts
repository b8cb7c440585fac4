import { expect, test } from 'vitest';
import { parseTokenFile } from './token-file.ts';

test('comments, blank lines, CRLF, quotes and spaces around fields are read', () => {
  const users = parseTokenFile('# people\r\n\r\none, ada ,1, "dev, ops"\r\n"two","g ""h""",\r\n');
  expect([...users]).toEqual([
    ['one', { username: 'ada', uid: '1', groups: ['dev', 'ops', 'system:authenticated'] }],
    ['two', { username: 'g "h"', groups: ['system:authenticated'] }],
  ]);
});

test.each([
  ['hunter2,ada', 'line 1: expected token,user,uid'],
  ['hunter2,ada,1\nhunter2,grace,2', 'line 2: an earlier line has the same token'],
  ['hunter2,ada,1,"dev', 'line 1: a quotation mark'],
  ['hunter2,ada,1,dev,ops', 'line 1: there are more than 4 columns'],
  ['token,user,uid', 'line 1: remove the heading row'],
  ['api_token,name,user id', 'line 1: remove the heading row'],
  ['hunter2;ada;1;dev,ops,test', 'line 1: expected token,user,uid'],
  ['hunter2,ada,1,dev # until May', 'line 1: a comment needs a line of its own'],
  ['hunter2,ada,1,“dev”', 'line 1: only straight double quotation marks'],
  ['hunter2,ren\uFFFD,1', 'line 1: it is not UTF-8'],
  ['hunter2\u200B,ada,1', 'line 1: the token has a character'],
  [',ada,1', 'line 1: the token is empty'],
  ['hunter2,,1', 'line 1: the user name is empty'],
])('%j is refused by line, without quoting the token', (text, message) => {
  expect(() => parseTokenFile(text)).toThrow(message);
  expect(() => parseTokenFile(text)).not.toThrow('hunter2');
});
