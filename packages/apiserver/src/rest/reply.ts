import type { Status } from '@coracle/api';
import type { Kind } from '../kinds/kind.ts';
import type { Reply } from '../pipeline/request.ts';
import type { Written } from './commit.ts';
import { type Presentation, presentOne } from './presentation.ts';
import { serveOne } from './versions.ts';

export const SUCCESS: Status = { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success' };

export async function replyWith(kind: Kind, presentation: Presentation, { entry, effect }: Written): Promise<Reply> {
  return { status: effect === 'created' ? 201 : 200, body: presentOne(presentation, await serveOne(kind, entry)) };
}
