import type { Status } from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { type Presentation, presentOne } from '../read/presentation.ts';
import { serveOne } from '../read/versions.ts';
import type { Reply } from '../request/request.ts';
import type { Written } from '../write/commit.ts';

export const SUCCESS: Status = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success' };

export async function replyWith(kind: Kind, presentation: Presentation, { entry, effect }: Written): Promise<Reply> {
  return { status: effect === 'created' ? 201 : 200, body: presentOne(presentation, await serveOne(kind, entry)) };
}
