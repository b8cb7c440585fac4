// The differences that "Where answers differ" in docs/compatibility.md lists, with their reasons.

import type { Difference } from './compare.ts';
import type { Step } from './steps.ts';
import type { Subject } from './subjects.ts';

/** A pattern that is left out matches anything. A value that one server lacks is matched as the empty text. */
interface Exception {
  aspect: RegExp;
  subject?: RegExp;
  /** The step, as JSON. */
  step?: RegExp;
  /** What the step sent, as JSON. */
  body?: RegExp;
  where?: RegExp;
  ours?: RegExp;
  theirs?: RegExp;
  /** The stored objects differ, but not in a way that changes what later steps do. */
  isHarmless?: true;
}

/** It sends an empty list, `matchLabels` or `caBundle`, or is a JSON Patch that may leave one. */
const EMPTIES =
  /"(?!finalizers|ownerReferences|\$)[^"]*":\[\]|(matchLabels|caBundle)"(,"value")?:(\{\}|"")|"remove","path":"[^"]*\/(0|matchLabels\/[^"]*)"/;

const EXCEPTIONS: Exception[] = [
  // What is only stored says so.
  { aspect: /warning/, ours: /is stored, but Coracle does not act on it/ },
  // A malformed request is the client's fault.
  {
    aspect: /code/,
    ours: /^4\d\d /,
    theirs:
      /^500 (failed to create typed patch object|duplicate nodePort|list element types|map: .* does not contain declared merge key)/,
  },
  { aspect: /code/, subject: /^(Cron)?Job/, ours: /completions: Required value/, theirs: /^500 the server closed/ },
  { aspect: /code/, ours: /^400 a list that is merged may not hold null/, theirs: /^500 the server closed/ },
  { aspect: /cause/, where: / InternalError$/, ours: /^$/ },
  // A request that is right is carried out, where upstream stumbles.
  { aspect: /code/, subject: /^Widget/, theirs: /^500 .* invalid group\/version: autoscaling\/v1$/ },
  { aspect: /code/, ours: /^20/, theirs: /^409 .* ResourceVersion in precondition: , / },
  {
    aspect: /answer|stored/,
    subject: /^Widget/,
    step: /"verb":"(create|update|json|merge)"/,
    where: /^\.metadata\.managedFields$/,
    theirs: /^$/,
  },
  { aspect: /answer/, step: /"verb":"delete".*"dryRun"/, where: /^$/, theirs: /^(?!.*"name")/ },
  {
    aspect: /answer|stored/,
    subject: /^ServiceAccount/,
    where: /^\.metadata\.managedFields$/,
    ours: /"k:\{\}"/,
    theirs: /^$/,
  },
  // An update is warned of what it writes, and not of what it replaces.
  {
    aspect: /warning/,
    subject: /^ReplicationController/,
    step: /"verb":"(?!create)/,
    ours: /^(spec\.template\.|volume "|$)/,
    theirs: /^(spec\.template\.|volume "|$)/,
  },
  // A field that is dropped changes nothing.
  { aspect: /answer|stored/, subject: /^EndpointSlice/, step: /deprecatedTopology/, where: /^\.metadata\.generation$/ },
  {
    aspect: /answer|stored/,
    subject: /WebhookConfiguration|^NetworkPolicy/,
    body: EMPTIES,
    where: /^\.metadata\.generation$/,
  },
  {
    aspect: /answer|stored/,
    subject: /^(Widget|Gadget)/,
    step: /"verb":"apply".*unheardOf/,
    where: /^\.metadata\.generation$/,
  },
  // A finalizer that would block every later update is refused through `status` too.
  { aspect: /code|cause/, subject: /^CronJob/, ours: /nor is it fully qualified/, theirs: /^(200)?$/ },
  // The faults of a Service's metadata are named together with those of its addresses.
  { aspect: /cause/, subject: /^Service\//, where: /^metadata\./, theirs: /^$/ },
  // A JSON Patch that fails says which operation did.
  { aspect: /cause/, where: /^patch FieldValueInvalid$/, ours: /^JSON Patch operation/, theirs: /^$/ },
  // An empty time or list of a built-in kind is left out, and not printed as null.
  { aspect: /answer|stored/, subject: /^(?!Widget|Gadget)/, ours: /^$/, theirs: /^null$/, isHarmless: true },
  // An empty list or map is the same as none: it takes no field from its owner, and gets its default at once.
  {
    aspect: /answer|stored/,
    subject: /^(?!Widget|Gadget)/,
    step: /"verb":"(create|update|json|merge|strategic)"/,
    body: EMPTIES,
    where: /^\.metadata\.managedFields\./,
  },
  { aspect: /answer|stored/, subject: /^Node/, where: /managedFields.*f:allocatable/, theirs: /^$/ },
  // A policy's types are checked in the write itself.
  {
    aspect: /answer|stored/,
    subject: /^ValidatingAdmissionPolicy\//,
    where: /^\.status\./,
    theirs: /^$/,
    isHarmless: true,
  },
  // Services are IPv4 only, even those that have neither an address nor a selector.
  {
    aspect: /answer|stored/,
    subject: /^Service\/headless/,
    where: /^\.spec\.ipFamil/,
    theirs: /^(IPv6|RequireDualStack)$/,
  },
  { aspect: /code/, subject: /^Service\/headless/, ours: /"IPv6": not configured on this cluster/, theirs: /^20/ },
  // A port out of range must not reach a node's rules.
  {
    aspect: /code|cause/,
    subject: /^EndpointSlice/,
    ours: /must be between 1 and 65535, inclusive\]?$/,
    theirs: /^(20\d|409 .* already exists)?$/,
  },
];

const textOf = (value: unknown) => (typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));

interface Request {
  step: Step;
  body: unknown;
}

function exceptionFor(difference: Difference, { title }: Subject, request?: Request): Exception | undefined {
  const facts = { ...difference, subject: title, step: request?.step, body: request?.body };
  const keys = ['aspect', 'subject', 'step', 'body', 'where', 'ours', 'theirs'] as const;
  return EXCEPTIONS.find((exception) => keys.every((key) => exception[key]?.test(textOf(facts[key])) ?? true));
}

export const isOnPurpose = (difference: Difference, subject: Subject, request: Request) =>
  exceptionFor(difference, subject, request) !== undefined;
export const isHarmless = (difference: Difference, subject: Subject) => exceptionFor(difference, subject)?.isHarmless;
