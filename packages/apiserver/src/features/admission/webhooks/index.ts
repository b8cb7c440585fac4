import {
  internalError,
  type MutatingWebhook,
  MutatingWebhookConfigurations,
  messageOf,
  type ValidatingWebhook,
  ValidatingWebhookConfigurations,
} from '@coracle/api';
import type { Kind } from '@coracle/kinds';
import { Histogram } from 'prom-client';
import { TooCostly } from '../../../core/jobs/job.ts';
import { runJob } from '../../../core/jobs/run.ts';
import type { ServerContext } from '../../../core/request/context.ts';
import type { AdmissionRequest, Authorizer } from '../../../core/request/interfaces.ts';
import { REFUSED_BY, refuse } from '../chain/plugin.ts';
import { convert } from '../matching/equivalence.ts';
import { matchConditions } from '../matching/expressions.ts';
import { describeRequest, objectKindAs, type Review } from '../matching/review.ts';
import { configuresAdmission, matchRequest } from '../matching/rules.ts';
import { WebhookCaller } from './caller.ts';
import { applyWebhookPatch, patchedPaths } from './patching.ts';
import { readResponse, type WebhookResponse } from './response.ts';

const durations = new Histogram({
  name: 'apiserver_admission_webhook_admission_duration_seconds',
  help: 'Time that an admission webhook took to answer or fail.',
  labelNames: ['name', 'type'],
  buckets: [0.005, 0.025, 0.1, 0.5, 1, 2.5, 10, 25],
});

interface Consultation {
  readonly version: Kind;
  readonly review: Review;
  readonly patch: unknown[];
}

export class Webhooks {
  readonly #context: ServerContext;
  readonly #authorizer: Authorizer;
  readonly #caller: WebhookCaller;

  constructor(context: ServerContext, authorizer: Authorizer) {
    this.#context = context;
    this.#authorizer = authorizer;
    this.#caller = new WebhookCaller(context.store, context.signal);
  }

  /**
   * Calls the mutating webhooks one after another. If any changed the object, the built-in plugins get a second
   * turn, and so does each webhook that asked for one and has not seen the latest change.
   */
  async mutate(admission: AdmissionRequest, repeatBuiltIn: () => Promise<void>): Promise<void> {
    const configurations = this.#context.store.list(MutatingWebhookConfigurations);
    if (configurations.length === 0 || configuresAdmission(admission)) return;
    const { mutations } = admission.request;
    const changesBefore = mutations.length;
    const changesSeen = new Map<MutatingWebhook, number>();
    for (const webhook of configurations.flatMap((entry) => entry.object.webhooks ?? [])) {
      const wasCalled = await this.#applyOne(webhook, admission);
      if (wasCalled && webhook.reinvocationPolicy === 'IfNeeded') changesSeen.set(webhook, mutations.length);
    }
    if (mutations.length === changesBefore) return;
    await repeatBuiltIn();
    for (const [webhook, seen] of changesSeen) if (mutations.length > seen) await this.#applyOne(webhook, admission);
  }

  /** Calls the validating webhooks side by side. */
  async validate(admission: AdmissionRequest): Promise<void> {
    const configurations = this.#context.store.list(ValidatingWebhookConfigurations);
    if (configurations.length === 0 || configuresAdmission(admission)) return;
    const webhooks = configurations.flatMap((entry) => entry.object.webhooks ?? []);
    const outcomes = await Promise.allSettled(webhooks.map((webhook) => this.#consult(webhook, admission, false)));
    for (const [index, outcome] of outcomes.entries()) {
      if (outcome.status === 'fulfilled') continue;
      admission.request.annotations[REFUSED_BY] = `webhook ${webhooks[index]?.name}`;
      throw outcome.reason;
    }
  }

  /** Returns whether the webhook was called. */
  async #applyOne(webhook: MutatingWebhook, admission: AdmissionRequest): Promise<boolean> {
    try {
      const consultation = await this.#consult(webhook, admission, true);
      if (consultation?.patch.length) await adopt(webhook, admission, consultation);
      return consultation !== undefined;
    } catch (error) {
      admission.request.annotations[REFUSED_BY] = `webhook ${webhook.name}`;
      throw error;
    }
  }

  /** Undefined if the webhook does not apply, or failed and may be ignored. Throws its refusal. */
  async #consult(
    webhook: ValidatingWebhook,
    admission: AdmissionRequest,
    mayPatch: boolean,
  ): Promise<Consultation | undefined> {
    const version = matchRequest(this.#context, { ...webhook, resourceRules: webhook.rules ?? [] }, admission);
    if (!version) return undefined;
    const review = await describeRequest(admission, version);
    if (webhook.matchConditions?.length && !(await this.#meetsConditions(webhook, admission, review))) return undefined;
    const response = await this.#call(webhook, review, mayPatch).catch((error) =>
      this.#failed(webhook, admission, internalError(`failed calling webhook "${webhook.name}": ${messageOf(error)}`)),
    );
    if (!response) return undefined;
    for (const warning of response.warnings) admission.request.warn(warning);
    for (const [key, value] of response.auditAnnotations)
      admission.request.annotations[`${webhook.name}/${key}`] ??= value;
    if (response.denial) throw response.denial;
    return { version, review, patch: response.patch };
  }

  async #meetsConditions(webhook: ValidatingWebhook, admission: AdmissionRequest, review: Review) {
    const caller = { request: admission.request, authorizer: this.#authorizer };
    const outcome = await runJob(matchConditions, webhook.matchConditions ?? [], review, caller).catch((error) => {
      if (!(error instanceof TooCostly)) throw error;
      return { failure: `the match conditions of webhook "${webhook.name}" ${error.message}` };
    });
    return 'isMet' in outcome ? outcome.isMet : this.#failed(webhook, admission, refuse(admission, outcome.failure));
  }

  async #call(webhook: ValidatingWebhook, review: Review, mayPatch: boolean): Promise<WebhookResponse> {
    const { name, clientConfig, admissionReviewVersions, timeoutSeconds = 10 } = webhook;
    const apiVersion = `admission.k8s.io/${admissionReviewVersions.includes('v1') ? 'v1' : 'v1beta1'}`;
    const body = { kind: 'AdmissionReview', apiVersion, request: review };
    const stopClock = durations.startTimer({ name, type: mayPatch ? 'admit' : 'validating' });
    const answer = await this.#caller.post(clientConfig, body, timeoutSeconds * 1000).finally(stopClock);
    return readResponse(answer, { webhook: name, apiVersion, uid: review.uid, mayPatch });
  }

  #failed({ name, failurePolicy }: ValidatingWebhook, { request }: AdmissionRequest, error: Error): undefined {
    if (failurePolicy !== 'Ignore') throw error;
    request.annotations[`failed-open.webhook.admission.k8s.io/${name}`] = error.message;
    this.#context.log.warn({ webhook: name, cause: error.message }, 'ignoring a webhook that failed');
  }
}

/** A patch that does not apply fails the request whatever the failure policy, as in Kubernetes. */
async function adopt({ name }: MutatingWebhook, admission: AdmissionRequest, { version, review, patch }: Consultation) {
  const kind = objectKindAs(admission, version);
  try {
    const patched = await applyWebhookPatch(review.object, kind, patch, admission.request);
    if (!patched) return;
    admission.object = await convert(patched, kind, admission.objectKind);
    admission.request.mutations.push({ by: `webhook ${name}`, paths: patchedPaths(patch) });
  } catch (error) {
    throw internalError(`admission webhook "${name}" sent a patch that cannot be applied: ${messageOf(error)}`);
  }
}
