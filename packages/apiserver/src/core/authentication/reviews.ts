import { badRequest, SelfSubjectReviews, TokenReviews, timestamp } from '@coracle/api';
import { defineVirtualKind, type ServedKind } from '../request/served-kind.ts';
import type { VerifyToken } from './bearer-tokens.ts';

/** The kinds that ask who someone is, as `kubectl auth whoami` does. */
export function reviewKinds(verifyToken: VerifyToken): ServedKind[] {
  return [
    defineVirtualKind({
      resource: SelfSubjectReviews,
      virtual: {
        create: (review, request) => ({
          ...review,
          metadata: { ...review.metadata, creationTimestamp: timestamp() },
          status: { userInfo: request.user },
        }),
      },
    }),
    defineVirtualKind({
      resource: TokenReviews,
      virtual: {
        async create(review) {
          const { token, audiences } = review.spec ?? {};
          if (!token) throw badRequest('token is required for TokenReview in authentication');
          const outcome = await verifyToken(token, audiences?.length ? audiences : undefined);
          const status = outcome.user
            ? { authenticated: true, user: outcome.user, audiences: outcome.audiences }
            : { user: {}, error: outcome.refusal };
          return { ...review, status };
        },
      },
    }),
  ];
}
