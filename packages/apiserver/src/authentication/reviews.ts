import { badRequest, SelfSubjectReviews, TokenReviews, timestamp } from '@coracle/api';
import { defineKind, type Kind } from '../kinds/kind.ts';
import type { VerifyToken } from './bearer-tokens.ts';

/** The kinds that ask who someone is, as `kubectl auth whoami` does. */
export function reviewKinds(verifyToken: VerifyToken): Kind[] {
  return [
    defineKind({
      resource: SelfSubjectReviews,
      virtual: {
        create: (review, request) => ({
          ...review,
          metadata: { ...review.metadata, creationTimestamp: timestamp() },
          status: { userInfo: request.user },
        }),
      },
    }),
    defineKind({
      resource: TokenReviews,
      virtual: {
        async create(review) {
          const { token, audiences } = review.spec ?? {};
          if (!token) throw badRequest('token is required for TokenReview in authentication');
          const verdict = await verifyToken(token, audiences?.length ? audiences : undefined);
          const status = verdict.user
            ? { authenticated: true, user: verdict.user, audiences: verdict.audiences }
            : { user: {}, error: verdict.refusal };
          return { ...review, status };
        },
      },
    }),
  ];
}
