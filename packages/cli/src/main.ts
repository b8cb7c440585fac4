import { messageOf } from '@coracle/api';
import { hasCode } from '@coracle/cluster';
import { withSourceLines } from '@coracle/component/stacks';
import { createProgram } from './program.ts';
import { paint } from './terminal.ts';

export async function main(args: string[]): Promise<void> {
  // A reader such as `head` may leave before we have finished, which is no failure.
  process.stdout.on('error', () => process.exit());
  try {
    await createProgram().parseAsync(args, { from: 'user' });
  } catch (error) {
    const advice = hasCode(error, 'EACCES', 'EPERM')
      ? '\nIf the cluster was started with sudo, use sudo for this too.'
      : '';
    const isBug = error instanceof TypeError || error instanceof ReferenceError;
    console.error(
      `${paint('red', 'error:', process.stderr)} ${isBug ? withSourceLines(error.stack ?? '') : messageOf(error)}${advice}`,
    );
    process.exitCode = 1;
  }
}
