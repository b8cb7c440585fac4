import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { requireNoLinks } from './host-files.ts';

test('a shared folder is not mounted through a link that a pod has left', () => {
  const root = mkdtempSync(join(tmpdir(), 'coracle-host-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  mkdirSync(join(root, 'srv'));
  symlinkSync(tmpdir(), join(root, 'srv/site'));
  for (const target of ['/srv', '/srv/new/deep']) expect(() => requireNoLinks(root, target)).not.toThrow();
  for (const target of ['/srv/site', '/srv/site/deep'])
    expect(() => requireNoLinks(root, target)).toThrow(`${root}/srv/site is a symbolic link`);
});
