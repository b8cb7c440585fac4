import { type Pod, Pods } from '@coracle/api';
import type { Index } from '@coracle/client';
import type { Context } from '../framework/context.ts';

export const podsByNode = ({ informers }: Context): Index<Pod> =>
  informers.of(Pods).index((pod) => [pod.spec.nodeName]);
