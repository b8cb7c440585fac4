import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** A later file installs what would hide a fault from an earlier one. */
class InOrderOfNames extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    return files.toSorted((a, b) => a.moduleId.localeCompare(b.moduleId));
  }
}

// The guest's clock counts instructions, so its own timeouts hold on any host. These only end a guest that hangs.
const patience = 40 * 60_000;

export default defineConfig({
  test: {
    include: ['test/guest/*.guest.ts'],
    reporters: ['verbose', './test/support/summary-reporter.ts'],
    globalSetup: ['./test/guest/global-setup.ts'],
    sequence: { sequencer: InOrderOfNames },
    bail: 1,
    // `npm test` may be writing there at the same time.
    cache: false,
    fileParallelism: false,
    testTimeout: patience,
    hookTimeout: patience,
  },
});
