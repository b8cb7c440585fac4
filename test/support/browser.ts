import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import puppeteer, { type Browser } from 'puppeteer-core';
import type { Tool } from './commands.ts';
import { kill, upstreamProgram } from './upstream.ts';

export type BrowserName = 'chromium' | 'firefox-esr';

export function launchBrowser(name: BrowserName): Promise<Browser> {
  const common = {
    executablePath: upstreamProgram(name),
    timeout: 120_000,
    defaultViewport: { width: 1400, height: 800 },
  };
  // Chromium's sandbox refuses to run as root.
  return puppeteer.launch(
    name === 'chromium' ? { ...common, args: ['--no-sandbox'], pipe: true } : { ...common, browser: 'firefox' },
  );
}

/** `coracle ui`, once it has printed its URL. */
export async function startUi(coracle: Tool, ...flags: string[]) {
  const child = coracle.start(['ui', '--json', ...flags]);
  const complaints = text(child.stderr);
  const lines = createInterface(child.stdout);
  const [line] = await Promise.race([once(lines, 'line'), once(lines, 'close')]);
  if (!line) throw new Error(`coracle ui did not start: ${await complaints}`);
  return { url: new URL(JSON.parse(line).url), pid: child.pid ?? 0, [Symbol.asyncDispose]: () => kill(child) };
}
