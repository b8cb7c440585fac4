import { CertificateSigningRequests, isConditionTrue, messageOf, setCondition, timestamp } from '@coracle/api';
import type { Context, Reconciler } from '../framework/context.ts';
import { reconcileEach, wakeAt, writeStatus } from '../framework/reconciling.ts';
import { deadline } from '../framework/time.ts';
import { NODE_CLIENT_SIGNER, NODE_SERVING_SIGNER, refusalOf, USER_SIGNER } from './rules.ts';

const SETTLED_KEPT_SECONDS = 3600;
const PENDING_KEPT_SECONDS = 86_400;

/** Issues the certificates that have been approved. */
export function certificateSigner({ informers, settings }: Context): Reconciler | undefined {
  const { clusterSigningCertFile: cert, clusterSigningKeyFile: key, clusterSigningDuration } = settings;
  if (!cert || !key) return undefined;
  const requests = informers.of(CertificateSigningRequests);

  return reconcileEach(requests, [], async (request, turn) => {
    const { spec, status } = request;
    const is = (type: string) => isConditionTrue(status.conditions, type);
    if (![USER_SIGNER, NODE_CLIENT_SIGNER, NODE_SERVING_SIGNER].includes(spec.signerName)) return;
    if (status.certificate || !is('Approved') || is('Denied') || is('Failed')) return;

    const { issue, readApplication } = await import('./x509.ts');
    const message = await readApplication(spec.request).then((identity) => refusalOf(spec, identity), messageOf);
    if (message) {
      const failed = {
        type: 'Failed',
        status: 'True',
        reason: 'SignerValidationFailure',
        message,
        lastUpdateTime: timestamp(),
      };
      return writeStatus(turn, requests, request, { conditions: setCondition(status.conditions, failed) });
    }
    const lifetime = Math.min(clusterSigningDuration, (spec.expirationSeconds ?? Infinity) * 1000);
    const certificate = await issue({ cert, key }, spec.request, spec.usages ?? [], lifetime);
    return writeStatus(turn, requests, request, {
      ...status,
      certificate: Buffer.from(certificate).toString('base64'),
    });
  });
}

/** Deletes a request an hour after it was answered, or a day after it was made. */
export function certificateCleaner({ informers }: Context): Reconciler {
  return reconcileEach(informers.of(CertificateSigningRequests), [], async ({ metadata, status }, turn) => {
    const answer = status.conditions?.findLast(({ type }) => type !== 'Approved' || status.certificate);
    const expiry = answer
      ? deadline(answer.lastUpdateTime ?? metadata.creationTimestamp, SETTLED_KEPT_SECONDS)
      : deadline(metadata.creationTimestamp, PENDING_KEPT_SECONDS);
    if (expiry > Date.now()) wakeAt(turn, expiry);
    else await turn.client.delete(CertificateSigningRequests, metadata);
  });
}
