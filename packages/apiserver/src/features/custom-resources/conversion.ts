import { randomUUID } from 'node:crypto';
import {
  internalError,
  isPlainObject,
  type KubeObject,
  messageOf,
  stringifyJson,
  type WebhookConversion,
} from '@coracle/api';
import type { JsonObject } from '@coracle/schema';
import type { WebhookCaller } from '../admission/webhooks/caller.ts';

export type Convert = (objects: KubeObject[], apiVersion: string) => Promise<KubeObject[]>;

const TIMEOUT_MS = 30_000;
/** An answer has the same size limits as a request, so a long list goes in several reviews. */
const MAX_REVIEW_CHARACTERS = 512 * 1024;

/** The strategy `None`: the versions differ only in name. */
export const relabel: Convert = async (objects, apiVersion) => objects.map((object) => ({ ...object, apiVersion }));

export function convertByWebhook(webhook: WebhookConversion, caller: WebhookCaller): Convert {
  const version = webhook.conversionReviewVersions.includes('v1') ? 'v1' : 'v1beta1';

  async function review(objects: KubeObject[], desiredAPIVersion: string): Promise<KubeObject[]> {
    const request = { uid: randomUUID(), desiredAPIVersion, objects };
    const body = { apiVersion: `apiextensions.k8s.io/${version}`, kind: 'ConversionReview', request };
    try {
      const converted = convertedObjects(await caller.post(webhook.clientConfig ?? {}, body, TIMEOUT_MS), request.uid);
      if (converted.length !== objects.length) {
        throw new Error(`returned ${converted.length} objects, expected ${objects.length}`);
      }
      return objects.map((original, index) => checked(fieldsOf(converted[index]), original, desiredAPIVersion));
    } catch (error) {
      throw internalError(
        `conversion webhook for ${objects[0]?.apiVersion}, Kind=${objects[0]?.kind} failed: ${messageOf(error)}`,
      );
    }
  }

  return async (objects, apiVersion) => {
    const converted: KubeObject[][] = [];
    for (const batch of batches(objects)) converted.push(await review(batch, apiVersion));
    return converted.flat();
  };
}

function* batches(objects: KubeObject[]): Iterable<KubeObject[]> {
  let [start, size] = [0, 0];
  for (const [index, object] of objects.entries()) {
    size += stringifyJson(object).length;
    if (size < MAX_REVIEW_CHARACTERS && index < objects.length - 1) continue;
    yield objects.slice(start, index + 1);
    [start, size] = [index + 1, 0];
  }
}

const fieldsOf = (value: unknown): JsonObject => (isPlainObject(value) ? value : {});

function convertedObjects(answer: unknown, uid: string): unknown[] {
  const response = fieldsOf(fieldsOf(answer).response);
  if (response.uid !== uid) throw new Error(`expected response.uid="${uid}"`);
  const { status, message } = fieldsOf(response.result);
  if (status !== 'Success') throw new Error(String(message || 'response.result.status was not "Success"'));
  return Array.isArray(response.convertedObjects) ? response.convertedObjects : [];
}

/** Of the metadata, a webhook may change only labels and annotations. */
function checked(converted: JsonObject, original: KubeObject, apiVersion: string): KubeObject {
  const { kind } = original;
  if (converted.apiVersion !== apiVersion || converted.kind !== kind) {
    throw new Error(`returned a ${converted.kind} of ${converted.apiVersion}, expected a ${kind} of ${apiVersion}`);
  }
  const metadata = fieldsOf(converted.metadata);
  for (const key of ['name', 'namespace', 'uid'] as const) {
    if ((metadata[key] ?? '') !== (original.metadata[key] ?? '')) throw new Error(`must not change metadata.${key}`);
  }
  const [labels, annotations] = [stringsOf(metadata.labels), stringsOf(metadata.annotations)];
  return { ...converted, apiVersion, kind, metadata: { ...original.metadata, labels, annotations } };
}

function stringsOf(map: unknown): Record<string, string> {
  const entries = Object.entries(fieldsOf(map)).map(([key, value]) => {
    if (typeof value !== 'string') throw new Error(`the label or annotation "${key}" is not a string`);
    return [key, value];
  });
  return Object.fromEntries(entries);
}
