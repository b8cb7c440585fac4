import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';

const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="#3b82f6"><path d="M2 11h20a10 9 0 0 1-20 0zM17 2l2 1-5 9-2-1z"/></svg>',
)}`;

const digest = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** The page holds nothing of the cluster, so it loads during an outage too. The build puts its parts in dist/page. */
export async function loadDocument(): Promise<{ html: string; contentSecurityPolicy: string }> {
  const read = (name: string) => readFile(new URL(`../page/${name}`, import.meta.url), 'utf8');
  const [script, style] = await Promise.all([read('main.js'), read('style.css')]);
  const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Coracle</title>
<link rel="icon" href="${ICON}">
<style>${style}</style>
<script type="module">${script}</script>
<body><noscript>This page needs JavaScript. In a terminal, coracle why tells the same.</noscript></body>
</html>`;
  // Even if some text did become markup, it could run nothing and load nothing.
  const directives = [
    "default-src 'none'",
    `script-src ${digest(script)}`,
    `style-src ${digest(style)}`,
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
  ];
  return { html, contentSecurityPolicy: directives.join('; ') };
}
