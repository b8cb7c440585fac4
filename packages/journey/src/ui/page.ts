import { createHash } from 'node:crypto';
import { html, type Markup } from './html.ts';
import style from './page.css';

/** Fetches the page's content each second, and leaves it alone while nothing changes or text is selected. */
const script = `
const main = document.querySelector('main');
const status = document.querySelector('[role=status]');
for (let shown = ''; ; await new Promise((resolve) => setTimeout(resolve, 1000))) {
  if (document.hidden) continue;
  try {
    const response = await fetch('/content' + location.search);
    const content = await response.text();
    status.textContent = response.ok ? '' : content;
    if (response.ok && content !== shown && getSelection().isCollapsed) main.innerHTML = shown = content;
  } catch {
    status.textContent = 'coracle ui has stopped, so this is no longer live.';
  }
}`;

const digest = (text: string) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** Even if some text did become markup, it could run nothing and load nothing. */
export const contentSecurityPolicy = [
  "default-src 'none'",
  `script-src ${digest(script)}`,
  `style-src ${digest(style)}`,
  "connect-src 'self'",
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

export function page(server: string, content: Markup): string {
  const body = html`<header><h1>Coracle</h1><span class="quiet">${server}</span><span role="status" class="stuck"></span></header>
<main>${content}</main>`;
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Coracle</title>
<link rel="icon" href="data:,">
<style>${style}</style>
${body.text}
<script type="module">${script}</script>
</html>`;
}
