import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { isLong } from './test/support/depth.ts';

const leftOut = [
  ...(isLong ? [] : ['test/explain/corpus.test.ts']),
  // What .ci/run has just run on newer programs.
  ...(process.env.CORACLE_TEST_DONE?.split(' ') ?? []),
];

export default defineConfig({
  test: {
    reporters: ['default', './test/support/summary-reporter.ts'],
    // Each worker runs whole clusters, and some several at once. But tests often wait, so there is one more than cores.
    maxWorkers: Math.min(availableParallelism() + 1, 6),
    projects: [
      {
        test: {
          name: 'unit',
          include: ['packages/*/src/**/*.test.ts', 'test/docs/*.test.ts'],
          // Loading the source anew for each file would cost more than its tests do.
          isolate: false,
          testTimeout: 120_000,
          hookTimeout: 120_000,
        },
      },
      // These replace a module, which other files must not see.
      { test: { name: 'transcripts', include: ['test/transcripts/*.test.ts'], testTimeout: 120_000 } },
      {
        test: {
          name: 'e2e',
          include: ['test/**/*.test.ts', 'examples/**/*.test.ts'],
          exclude: ['test/{docs,transcripts}/**', '**/node_modules/**', ...leftOut],
          globalSetup: './test/support/global-setup.ts',
          // A file's first test also waits for its cluster. Each wait within a test has a shorter limit of its own.
          testTimeout: 300_000,
          hookTimeout: 120_000,
        },
      },
    ],
  },
});
