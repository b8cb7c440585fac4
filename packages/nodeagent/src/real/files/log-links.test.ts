import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Pod } from '@coracle/api';
import { expect, onTestFinished, test } from 'vitest';
import { LogLinks } from './log-links.ts';

test('a log that a new container continues has one link, with the new ID', () => {
  const folder = mkdtempSync(join(tmpdir(), 'coracle-links-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const links = new LogLinks(folder, { real: '/logs', shown: '/var/log/pods' });
  const pod = { metadata: { namespace: 'shop', name: 'web' } } as Pod;
  links.add(pod, 'main', 'crashed', '/logs/web/main/0.log');
  links.add(pod, 'main', 'interrupted', '/logs/web/main/1.log');
  links.add(pod, 'main', 'new', '/logs/web/main/1.log');
  expect(readdirSync(folder).sort()).toEqual(['web_shop_main-crashed.log', 'web_shop_main-new.log']);
});
