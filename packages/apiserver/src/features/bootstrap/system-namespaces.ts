import { Namespaces } from '@coracle/api';
import type { Objects } from '../../core/request/objects.ts';

const SYSTEM_NAMESPACES = ['default', 'kube-node-lease', 'kube-public', 'kube-system'];

export async function ensureSystemNamespaces(objects: Objects): Promise<void> {
  await Promise.all(SYSTEM_NAMESPACES.map((name) => objects.ensure(Namespaces, { metadata: { name } })));
}
