import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

test.for(['bin/coracle.js', 'scripts/debug.js'])(
  'under %s, a logged stack names the line of source that threw',
  (script) => {
    const env = { ...process.env, INIT_CWD: undefined };
    const { stderr, status } = spawnSync(process.execPath, [script, 'nodeagent'], { encoding: 'utf8', env });
    expect(status, stderr).toBe(1);
    const { err } = JSON.parse(stderr.trim().split('\n').at(-1) ?? '');
    const [, file = '', line] = /(packages\/nodeagent\/\S+\.ts):(\d+)/.exec(err.stack) ?? [];
    expect(readFileSync(file, 'utf8').split('\n')[Number(line) - 1]).toContain(`throw new Error('${err.message}')`);
  },
);
