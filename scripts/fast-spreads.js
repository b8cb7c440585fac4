// In Node.js 20, `{ ...a, b }` clones `a` and then gives the clone a hidden class of its own for the new key. That is
// five times slower than building the object, makes every reader of it slower, and costs 200 bytes of old space.
// `{ ...null, ...a, b }` means the same, and is built in the usual way.
import { parse } from 'acorn';
import { simple } from 'acorn-walk';

export function withFastSpreads(script) {
  const starts = [];
  simple(parse(script, { ecmaVersion: 'latest' }), {
    ObjectExpression({ properties: [first, second] }) {
      if (second && first.type === 'SpreadElement') starts.push(first.start);
    },
  });
  starts.sort((a, b) => a - b);
  return [0, ...starts].map((from, index) => script.slice(from, starts[index])).join('...null,');
}
