/** A failure that the user can cure. Its message says what failed and what to do, so it is shown without a stack. */
export class ClusterError extends Error {
  override name = 'ClusterError';
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}
