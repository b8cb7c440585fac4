// What `coracle/testing` publishes.
export {
  type CrashTestFailure,
  type CrashTestOptions,
  type CrashTestProgress,
  type CrashTestReport,
  type CrashTestRun,
  crashTest,
  formatCrashTest,
  toJUnit,
} from './crashtest/index.ts';
export * from './testing/index.ts';
