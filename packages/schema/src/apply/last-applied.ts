// Lets `kubectl apply --server-side` take over from client-side apply, and hand back, without conflicts.
import { ApiError, type KubeObject, stringifyJson } from '@coracle/api';
import { expectObject } from '../decode/body.ts';
import { parseJsonText } from '../decode/json.ts';
import { normalize } from '../shape/normalize.ts';
import type { Steps } from '../shape/steps.ts';
import type { Writer } from './entries.ts';
import { difference, type FieldSet } from './field-set.ts';
import { changedFields, configuredFields } from './fields.ts';

const ANNOTATION = 'kubectl.kubernetes.io/last-applied-configuration';
const MAX_ANNOTATION_LENGTH = 256 * 1024;

function lastApplied(live: KubeObject | undefined, { manager }: Writer): string | undefined {
  return manager === 'kubectl' ? live?.metadata.annotations?.[ANNOTATION] : undefined;
}

/** The fields that client-side apply set, and that nobody has changed since. */
export function* clientSideFields(live: KubeObject | undefined, writer: Writer): Steps<FieldSet | undefined> {
  const text = lastApplied(live, writer);
  if (!text) return undefined;
  try {
    const configuration = normalize(expectObject(parseJsonText(text).value), writer.shape, { partial: true });
    const configured = yield* configuredFields(configuration, writer.shape);
    return difference(configured, yield* changedFields(live, configuration, writer.shape));
  } catch (error) {
    // Anyone can write the annotation. One that cannot be read excuses no conflict.
    if (error instanceof ApiError) return undefined;
    throw error;
  }
}

export function refreshLastApplied(object: KubeObject, configuration: KubeObject, writer: Writer): void {
  const { annotations } = object.metadata;
  if (!annotations || !lastApplied(object, writer)) return;
  const { [ANNOTATION]: _, ...configured } = configuration.metadata.annotations ?? {};
  const metadata = { ...configuration.metadata, annotations: configured };
  annotations[ANNOTATION] = `${stringifyJson({ ...configuration, metadata })}\n`;
  if (Object.entries(annotations).flat().join('').length > MAX_ANNOTATION_LENGTH) delete annotations[ANNOTATION];
}
