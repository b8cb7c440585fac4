import type { Descriptions } from './format.ts';
import {
  conditions,
  observedGeneration,
  spec,
  specAndStatus,
  webhookClientConfig,
  webhookService,
} from './recurring.ts';

const matching = {
  namespaceSelector: 'Only for objects in namespaces that have these labels. By default, in all.',
  objectSelector:
    'Only for objects that have these labels, before or after the write. Whoever sets labels can evade it.',
  matchPolicy: 'Equivalent (the default) also catches the same resource in another version or group. Exact does not.',
};

const matchConditions = 'CEL tests that narrow the requests further. If any is false, the request is passed over.';

const webhook = {
  name: 'A domain name with at least three parts, such as pods.example.com. It shows in refusals.',
  clientConfig: 'Where to send each AdmissionReview.',
  rules: 'Which requests it is called for. One matching rule is enough.',
  ...matching,
  matchConditions,
  failurePolicy: 'If the call fails or times out: Fail (the default) refuses the request, and Ignore lets it go on.',
  timeoutSeconds: 'How long to wait for its answer, from 1 to 30. Default 10.',
  sideEffects: 'None if a call changes nothing elsewhere, or NoneOnDryRun if it holds back on a dry run.',
  admissionReviewVersions: 'The versions of AdmissionReview that it understands, the best first, such as ["v1"].',
};

const rule = {
  operations: 'CREATE, UPDATE, DELETE or CONNECT, or "*" for all. Reads never pass through admission.',
  apiGroups: 'The groups to match. "" is the core group, and "*" is all.',
  apiVersions: 'The versions to match, such as v1, or "*" for all.',
  resources: 'Plurals such as pods, or subresources such as pods/exec. "*" is every resource, but no subresource.',
  scope: 'Match only Namespaced resources, only Cluster ones, or "*" (the default) for both.',
};

export const admission: Descriptions = {
  MutatingWebhookConfiguration: {
    _: 'Has the API server send objects to servers of yours, which may change or refuse them before they are validated.',
    webhooks: 'The servers to call, one after another.',
  },
  MutatingWebhook: {
    _: 'One server that may patch an object.',
    ...webhook,
    reinvocationPolicy: 'IfNeeded calls it once more if a later step has changed the object. Default Never.',
  },
  ValidatingWebhookConfiguration: {
    _: 'Has the API server send objects in their final form to servers of yours, which may refuse them.',
    webhooks: 'The servers to call, all at once. Any of them can refuse.',
  },
  ValidatingWebhook: { _: 'One server that may refuse a request, but cannot change it.', ...webhook },
  WebhookClientConfig: webhookClientConfig,
  ServiceReference: webhookService,
  RuleWithOperations: { _: 'Matches a request that fits every one of its fields.', ...rule },
  MatchCondition: {
    _: 'A test of whether a request is of interest.',
    name: 'Tells it from the others in the list, and shows in errors.',
    expression: 'CEL that gives a boolean. It can use `object`, `oldObject`, `request` and `authorizer`.',
  },

  ValidatingAdmissionPolicy: {
    _: 'Rules in CEL that the API server checks writes against, with no webhook. It has no effect without a binding.',
    ...specAndStatus,
  },
  ValidatingAdmissionPolicySpec: {
    _: 'Which requests a policy is about, and what must be true of them.',
    matchConstraints: 'The requests that it can judge. A binding may narrow them further.',
    matchConditions,
    paramKind: 'The kind of object that expressions get as `params`. Each binding says which one.',
    variables: 'Named results that other expressions use as `variables.NAME`. Each may use those before it.',
    validations: 'The checks. The binding says what happens when one fails.',
    auditAnnotations: "Values to add to the request's entry in the audit log.",
    failurePolicy:
      'If an expression or the set-up is faulty: Fail (the default) counts that as a failed check. Ignore skips it.',
  },
  MatchResources: {
    _: 'Picks requests. All of its fields must agree.',
    ...matching,
    resourceRules: 'The requests to take. One matching rule is enough.',
    excludeResourceRules: 'The requests to leave out, even if `resourceRules` match them.',
  },
  NamedRuleWithOperations: {
    _: 'Matches a request that fits every one of its fields.',
    ...rule,
    resourceNames: 'Only the objects with these names. If empty, all of them.',
  },
  ParamKind: {
    _: "The kind of a policy's parameters, such as ConfigMap or a custom kind.",
    apiVersion: 'Its group and version, such as v1.',
    kind: 'Its name, such as ConfigMap.',
  },
  Variable: {
    _: 'A result that is worked out when it is first used, and at most once for a request.',
    name: 'A CEL identifier, unique within the policy.',
    expression: 'The CEL that gives its value.',
  },
  Validation: {
    _: 'One check of a policy.',
    expression:
      'CEL that must give true. It can use `object`, `oldObject`, `request`, `params`, `namespaceObject`, `variables` and `authorizer`.',
    message: 'What the user is told if it fails, on one line. By default the expression is quoted.',
    messageExpression: 'CEL that builds that message. If it goes wrong, `message` is used.',
    reason: "Decides the refusal's HTTP status: Invalid (the default), Forbidden or RequestEntityTooLarge.",
  },
  AuditAnnotation: {
    _: 'A value for the audit log.',
    key: "What it is logged under, after the policy's name and a slash.",
    valueExpression: 'CEL that gives a string, or null to log nothing.',
  },
  ValidatingAdmissionPolicyStatus: {
    _: 'What was found when the policy itself was checked.',
    observedGeneration,
    typeChecking: 'Whether its expressions fit the kinds that it matches.',
    conditions,
  },
  TypeChecking: {
    _: 'The result of checking types. It only warns, and the policy applies regardless.',
    expressionWarnings: 'One entry for each expression that looks wrong.',
  },
  ExpressionWarning: {
    _: 'A likely mistake in an expression.',
    fieldRef: 'Which expression, such as spec.validations[0].expression.',
    warning: 'What is wrong with it, and for which kind.',
  },

  ValidatingAdmissionPolicyBinding: {
    _: 'Puts a ValidatingAdmissionPolicy into force, and says where, with which parameters and how strictly.',
    spec,
  },
  ValidatingAdmissionPolicyBindingSpec: {
    _: 'One use of a policy.',
    policyName: 'The policy to apply. While there is none of this name, the binding does nothing.',
    paramRef: 'Which objects the policy gets as `params`, if it has a `paramKind`.',
    matchResources: "Narrows the policy's own `matchConstraints`. By default it applies to all that they match.",
    validationActions:
      'On a failed check: Deny refuses, Warn tells the client, and Audit logs. Deny and Warn do not go together.',
  },
  ParamRef: {
    _: "Finds a policy's parameters, either by name or by labels.",
    name: 'The one object to use.',
    selector: 'Use every object with these labels. The request must pass with each.',
    namespace: "Where to look. For a namespaced kind, the default is the request's own namespace.",
    parameterNotFoundAction: 'If none is found: Allow passes the request, and Deny leaves it to the `failurePolicy`.',
  },
};
