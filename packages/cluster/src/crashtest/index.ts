import type { CrashTestOptions } from './options.ts';
import type { CrashTestReport } from './report.ts';

export { toJUnit } from './junit.ts';
export { type CrashTestOptions, type CrashTestProgress, DEFAULTS } from './options.ts';
export { type CrashTestFailure, type CrashTestReport, type CrashTestRun, formatCrashTest } from './report.ts';

/**
 * Runs an operator through the files, undisturbed and then once for each fault, and reports the runs that end
 * differently. It does not throw for a bug or for wrong input: look at the report's `verdict`.
 */
export async function crashTest(options: CrashTestOptions): Promise<CrashTestReport> {
  return (await import('./crash-test.ts')).runCrashTest(options);
}
