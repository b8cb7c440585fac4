import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { rewriteLinks } from './page-links.ts';
import { linkRewriter } from './proxy.ts';

const rewrite = linkRewriter('/proxy', '10.0.0.1:80');

async function rewritten(page, chunkSize) {
  const bytes = Buffer.from(page);
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkSize) }, (_, index) =>
    bytes.subarray(index * chunkSize, (index + 1) * chunkSize),
  );
  return String(await buffer(rewriteLinks(Readable.from(chunks), rewrite)));
}

test.for([1, 3, 7, 1000])('only links to the server itself change, in chunks of %i bytes', async (chunkSize) => {
  const page = (prefix, origin) => `<A HREF="${prefix}/a?b&amp;c">é /a</A><img alt="/a" src=${prefix}/i.png>
    <form action='${origin}/post'><my-menu action="/a"><a href="near"><a href="//other/a"><a href="/proxy/a"><a href="">
    <!-- <a href="/a"> --><script>'<a href="/a">'</script><a href="/unfinished`;
  expect(await rewritten(page('', 'http://10.0.0.1:80'), chunkSize)).toBe(page('/proxy', '/proxy'));
});

test.for([1000, 100_000])('a very long link stays whole, in chunks of %i bytes', async (chunkSize) => {
  const long = `<img src="/${'x'.repeat(50_000)}">`;
  expect(await rewritten(`${long}<a href="/a">`, chunkSize)).toBe(`${long}<a href="/proxy/a">`);
});

test('the path of a request cannot become markup', () => {
  expect(linkRewriter('/"><b>', '')('/a')).toBe('/%22%3e%3cb%3e/a');
});
