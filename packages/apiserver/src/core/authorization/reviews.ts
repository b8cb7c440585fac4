import {
  badRequest,
  type FieldError,
  fieldError,
  formatFieldSelector,
  LocalSubjectAccessReviews,
  type PolicyRule,
  type SelfSubjectAccessReviewSpec,
  SelfSubjectAccessReviews,
  SelfSubjectRulesReviews,
  type SubjectAccessReview,
  SubjectAccessReviews,
} from '@coracle/api';
import type { Attributes, User } from '@coracle/api/access';
import { attributesOf } from '@coracle/api/access';
import type { Authorizer } from '../request/interfaces.ts';
import { defineVirtualKind, type ServedKind } from '../request/served-kind.ts';

/** The kinds that ask the authorizer a question, as `kubectl auth can-i` does. */
export function reviewKinds(
  decide: Authorizer['decide'],
  rulesOf: (user: User, namespace: string) => readonly PolicyRule[],
): ServedKind[] {
  function answer<T extends { spec: SelfSubjectAccessReviewSpec }>(review: T, user: User) {
    const { allowed, reason } = decide(user, questionOf(review.spec));
    return { ...review, status: { allowed, reason } };
  }

  function answerForSubject(review: SubjectAccessReview) {
    const { user = '', groups = [], uid, extra } = review.spec;
    return answer(review, { username: user, groups, uid, extra });
  }

  return [
    defineVirtualKind({
      resource: SelfSubjectAccessReviews,
      validate: ({ spec }) => validateQuestion(spec),
      virtual: { create: (review, request) => answer(review, request.user) },
    }),
    defineVirtualKind({
      resource: SubjectAccessReviews,
      validate: validateReview,
      virtual: { create: answerForSubject },
    }),
    defineVirtualKind({
      resource: LocalSubjectAccessReviews,
      validate: (review) => [...validateReview(review), ...validateLocal(review)],
      virtual: { create: answerForSubject },
    }),
    defineVirtualKind({
      resource: SelfSubjectRulesReviews,
      virtual: {
        create(review, request) {
          if (!review.spec?.namespace) throw badRequest('no namespace on request');
          const rules = rulesOf(request.user, review.spec.namespace);
          const resourceRules = rules.filter((rule) => rule.resources?.length);
          const nonResourceRules = rules.filter((rule) => rule.nonResourceURLs?.length);
          return { ...review, status: { resourceRules, nonResourceRules, incomplete: false } };
        },
      },
    }),
  ];
}

function questionOf({ resourceAttributes, nonResourceAttributes }: SelfSubjectAccessReviewSpec): Attributes {
  if (!resourceAttributes) return attributesOf({ ...nonResourceAttributes, isResource: false });
  const { fieldSelector, labelSelector: _, ...parts } = resourceAttributes;
  const exact = (fieldSelector?.requirements ?? []).filter(
    (each) => each.operator === 'In' && each.values?.length === 1,
  );
  const fields = Object.fromEntries(exact.map(({ key, values }) => [key, values?.[0] ?? '']));
  return attributesOf({ ...parts, fieldSelector: fieldSelector?.rawSelector ?? formatFieldSelector(fields) });
}

function validateQuestion(spec: SelfSubjectAccessReviewSpec | undefined): FieldError[] {
  const { resourceAttributes, nonResourceAttributes } = spec ?? {};
  if (resourceAttributes && nonResourceAttributes) {
    const why = 'cannot be specified in combination with resourceAttributes';
    return [fieldError.invalid('spec.nonResourceAttributes', nonResourceAttributes, why)];
  }
  if (resourceAttributes || nonResourceAttributes) return [];
  const why = 'exactly one of nonResourceAttributes or resourceAttributes must be specified';
  return [fieldError.invalid('spec.resourceAttributes', null, why)];
}

function validateReview({ spec }: SubjectAccessReview): FieldError[] {
  const errors = validateQuestion(spec);
  if (spec?.user || spec?.groups?.length) return errors;
  return [...errors, fieldError.invalid('spec.user', '', 'at least one of user or group must be specified')];
}

/** Whoever may ask within one namespace must learn nothing about the rest. */
function validateLocal({ spec, metadata }: SubjectAccessReview): FieldError[] {
  if (spec?.nonResourceAttributes) {
    return [
      fieldError.invalid(
        'spec.nonResourceAttributes',
        spec.nonResourceAttributes,
        'disallowed on this kind of request',
      ),
    ];
  }
  const asked = spec?.resourceAttributes;
  if (!asked || asked.namespace === metadata.namespace) return [];
  return [
    fieldError.invalid('spec.resourceAttributes.namespace', asked.namespace ?? '', 'must match metadata.namespace'),
  ];
}
