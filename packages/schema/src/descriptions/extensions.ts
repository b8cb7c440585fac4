// The two ways of adding kinds: a definition, or a server of your own.
import type { Descriptions } from './format.ts';
import {
  conditionOf,
  conditions,
  serviceReference,
  specAndStatus,
  webhookClientConfig,
  webhookService,
} from './recurring.ts';

const refused = 'Part of JSON Schema, but refused in a CustomResourceDefinition.';

export const apiExtensions: Descriptions = {
  CustomResourceDefinition: {
    _: 'Adds a kind of your own to the API. Its name must be PLURAL.GROUP, and deleting it deletes all objects of that kind.',
    ...specAndStatus,
  },
  CustomResourceDefinitionSpec: {
    _: 'The names, versions and fields of a custom kind.',
    group: 'The API group to serve it in: a domain name such as example.com.',
    names: 'What the kind is called in manifests, in URLs and by kubectl.',
    scope: 'Namespaced, or Cluster if its objects are in no namespace. It cannot be changed.',
    versions: 'Each version with its schema. All of them show the same objects.',
    conversion: 'How an object is turned from one version into another.',
    preserveUnknownFields: 'Deprecated, and must be false. Put `x-kubernetes-preserve-unknown-fields` in the schema.',
  },
  CustomResourceDefinitionNames: {
    _: 'The names of a custom kind, which must not clash with others in its group.',
    kind: 'What manifests give as `kind`, in CamelCase, such as Widget.',
    listKind: 'The kind of a list of them. By default, the kind followed by List.',
    plural: 'The lower-case name in URLs and in RBAC rules, such as widgets.',
    singular: 'The lower-case name for one. By default it is made from the kind.',
    shortNames: 'Abbreviations that kubectl accepts.',
    categories: 'Names that stand for several resources at once, as in `kubectl get all`.',
  },
  CustomResourceDefinitionVersion: {
    _: 'One version of a custom kind.',
    name: 'What follows the group in `apiVersion`, such as v1 or v1beta1.',
    served: 'Whether clients can use this version.',
    storage: 'Whether objects are stored in this version when they are written. Exactly one version must say so.',
    schema: 'Its fields, with their types, defaults and rules.',
    subresources: 'Turns on /status and /scale.',
    additionalPrinterColumns: 'What `kubectl get` shows beside the name. By default, only the age.',
    selectableFields: 'The fields that `--field-selector` can use, besides the name and the namespace. At most 8.',
    deprecated: 'If true, each request in this version draws a warning.',
    deprecationWarning: 'Your own words for that warning.',
  },
  CustomResourceValidation: {
    _: 'Holds the schema of one version.',
    openAPIV3Schema: 'The schema of the whole object. Fields that it does not name are dropped.',
  },
  CustomResourceSubresources: {
    _: 'The extra paths that objects of a custom kind have.',
    status: 'Set it to {} so that `status` is written only through /status, and does not raise the generation.',
    scale: 'Lets `kubectl scale` and autoscalers work with the kind.',
  },
  CustomResourceSubresourceStatus: { _: 'It has no settings: being there is enough.' },
  CustomResourceSubresourceScale: {
    _: 'Says where an object keeps the figures of its Scale.',
    specReplicasPath: 'The field with the wanted count, such as .spec.replicas.',
    statusReplicasPath: 'The field with the present count, such as .status.replicas.',
    labelSelectorPath: "The field with the pods' label selector as text. An autoscaler needs it.",
  },
  CustomResourceColumnDefinition: {
    _: 'One column of `kubectl get`.',
    name: 'Its heading.',
    jsonPath: 'Where the value is in each object, such as .status.phase.',
    type: 'One of string, integer, number, boolean and date. A date is shown as an age.',
    format: 'A hint on how to show the value, such as int32 or date-time.',
    description: 'Tells people what the column means.',
    priority: 'Above 0, the column shows only with `-o wide`.',
  },
  SelectableField: {
    _: 'A field by which lists and watches can be filtered.',
    jsonPath: 'Such as .spec.color. It must lead to a string, integer or boolean, and not through a list.',
  },
  CustomResourceConversion: {
    _: 'Who converts between versions.',
    strategy: 'None (the default) changes only `apiVersion`. Webhook asks a server of yours.',
    webhook: 'That server, for the strategy Webhook.',
  },
  WebhookConversion: {
    _: 'A server that converts objects.',
    clientConfig: 'Where to send each ConversionReview.',
    conversionReviewVersions: 'The versions of ConversionReview that it understands, the best first, such as ["v1"].',
  },
  WebhookClientConfig: webhookClientConfig,
  ServiceReference: webhookService,
  CustomResourceDefinitionStatus: {
    _: 'Whether a custom kind is served, and under which names.',
    conditions,
    acceptedNames: 'The names that are in use. They differ from `spec.names` while those clash with another kind.',
    storedVersions:
      'Every version in which objects may still be stored. None of them can be removed from `spec.versions`.',
  },
  CustomResourceDefinitionCondition: conditionOf(
    'a definition',
    'Such as NamesAccepted, Terminating, or Established once the kind can be used.',
  ),

  JSONSchemaProps: {
    _: 'Says what a value may be, in the part of JSON Schema that OpenAPI 3.0 uses.',
    type: 'One of object, array, string, integer, number and boolean.',
    format: 'A form that the value must have, such as date-time, uuid or ipv4. An unknown one is not checked.',
    description: 'What `kubectl explain` says about the field.',
    title: 'A short heading, for documentation.',
    example: 'A sample value, for documentation.',
    externalDocs: 'Where to read more.',
    default: 'Filled in where the field is missing, provided that the object around it is there.',
    nullable: 'Whether null is kept. Otherwise a null is dropped, or replaced by the default.',
    enum: 'The only values that are allowed.',
    minimum: 'The lowest number that is allowed.',
    exclusiveMinimum: 'If true, `minimum` itself is too low.',
    maximum: 'The highest number that is allowed.',
    exclusiveMaximum: 'If true, `maximum` itself is too high.',
    multipleOf: 'A number must divide by this without a remainder.',
    minLength: 'The fewest characters that a string may have.',
    maxLength: 'The most characters that a string may have. It also lowers the estimated cost of CEL rules.',
    pattern: 'A regular expression, in RE2 syntax, that must match somewhere in a string.',
    items: 'The schema for each item of an array.',
    minItems: 'The fewest items that an array may have.',
    maxItems: 'The most items that an array may have. It also lowers the estimated cost of CEL rules.',
    uniqueItems: 'May not be true. Use `x-kubernetes-list-type: set`.',
    properties: 'The fields of an object, each with its schema.',
    required: 'The fields that an object must have.',
    additionalProperties:
      'Makes an object a map with any keys, and gives the schema for its values. Not with `properties`.',
    minProperties: 'The fewest keys that an object may have.',
    maxProperties: 'The most keys that an object may have.',
    allOf: 'The value must fit every one of these schemas.',
    anyOf: 'The value must fit at least one of these schemas.',
    oneOf: 'The value must fit exactly one of these schemas.',
    not: 'The value must not fit this schema.',
    id: refused,
    $schema: refused,
    $ref: refused,
    definitions: refused,
    dependencies: refused,
    patternProperties: refused,
    additionalItems: refused,
    'x-kubernetes-preserve-unknown-fields':
      'If true, fields here that the schema does not name are kept, and not dropped.',
    'x-kubernetes-embedded-resource':
      'If true, the value is a whole object, with an `apiVersion`, `kind` and `metadata` of its own.',
    'x-kubernetes-int-or-string': 'If true, the value may be a whole number or a string. Leave out `type`.',
    'x-kubernetes-list-type':
      'How apply merges an array: atomic (the default) replaces it, set merges unique values, and map merges items by their keys.',
    'x-kubernetes-list-map-keys':
      'For the list type map: the fields that together tell items apart. Each is required or has a default.',
    'x-kubernetes-map-type': 'How apply merges an object: granular (the default) field by field, or atomic as a whole.',
    'x-kubernetes-validations': 'Rules in CEL that the value must pass, for what the other keywords cannot say.',
  },
  ValidationRule: {
    _: 'A check in CEL of one value in a custom resource.',
    rule: 'CEL that must give true, with the value as `self`. If it uses `oldSelf`, it runs only where there is an old value.',
    message: 'What the user is told if it fails, on one line. By default the rule is quoted.',
    messageExpression: 'CEL that builds that message. If it goes wrong, `message` is used.',
    reason: 'The sort of fault to report. Default FieldValueInvalid.',
    fieldPath: 'Blames a field beneath the value, such as .replicas, and not the value itself.',
    optionalOldSelf: 'If true, the rule runs even with no old value, and `oldSelf` is an optional.',
  },
  ExternalDocumentation: {
    _: 'A link to documentation.',
    description: 'What the reader will find there.',
    url: 'The address of the page.',
  },
};

export const apiRegistration: Descriptions = {
  APIService: {
    _: 'Says who serves one API group and version: the API server itself, or a server behind it. It is named VERSION.GROUP.',
    ...specAndStatus,
  },
  APIServiceSpec: {
    _: 'Which requests are passed on, and to where.',
    group: 'The API group that it is for, such as metrics.k8s.io.',
    version: 'The version that it is for, such as v1beta1.',
    service: 'The Service that gets the requests. Without it, the API server answers them itself.',
    caBundle: "The authorities that may sign that server's certificate, as PEM in base64.",
    insecureSkipTLSVerify: 'Accept any certificate from that server. Prefer `caBundle`.',
    groupPriorityMinimum: 'Groups with a higher number come first in discovery, and so win when a name is ambiguous.',
    versionPriority: 'Within the group, the version with the highest number is the preferred one. At least 1.',
  },
  ServiceReference: serviceReference,
  APIServiceStatus: { _: 'Whether the server behind an APIService answers.', conditions },
  APIServiceCondition: conditionOf('an APIService', 'Available. While it is False, requests for the group get 503.'),
};
