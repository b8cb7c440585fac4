import { text } from 'node:stream/consumers';
import { ApiError, isForbidden, type KubeObject, messageOf, Pods, type RefusedRequest } from '@coracle/api';
import { type Client, objectPath } from '@coracle/client';
import { conclude, diagnose, podsAround } from './diagnose/diagnose.ts';
import { describeRequest, diagnoseRefusal, REFUSAL_STANDS_MS } from './diagnose/refused.ts';
import { explainCredentials, explainRefusal, isChange, refusalOf } from './diagnose/request.ts';
import { type Diagnosis, type Finding, lines } from './diagnosis.ts';
import { explainAbsence } from './observe/absence.ts';
import { lookCloser } from './observe/closer-look.ts';
import { type Facts, gatherFacts } from './observe/facts.ts';
import { fetchRefusals } from './observe/journal.ts';
import { directSource, type Source } from './observe/source.ts';
import { groupOf, labelOf, resolveSubject, type Subject } from './subject.ts';

/** Logs are fetched for this many different problems. */
const MAX_LOGS = 5;
const LOG_LINES = 10;
const MAX_LOG_LINE_LENGTH = 300;

/** Explains `KIND/NAME`. Being refused is an answer too; it throws only if there is nothing to explain. */
export async function why(
  client: Client,
  target: string,
  namespace: string,
  source = directSource(client),
): Promise<Diagnosis> {
  let subject: Subject | undefined;
  try {
    subject = await resolveSubject(client, target, namespace);
    return await explain(client, subject, source);
  } catch (error) {
    if (!(error instanceof ApiError) || !([401, 403].includes(error.code) || error.code >= 500)) throw error;
    return explainError(
      client,
      error,
      'get',
      subject ?? {
        resource: { ...Pods, kind: target.replace(/\/.*/, '') },
        namespace,
        name: target.replace(/.*\//, ''),
      },
    );
  }
}

/** For a request of one's own that has just been refused. */
export async function explainError(
  client: Client,
  error: ApiError,
  verb: string,
  subject: Subject,
): Promise<Diagnosis> {
  const finding =
    error.code === 401
      ? await explainCredentials(client.connection, Date.now())
      : explainRefusal(refusalOf(error, verb, subject));
  return conclude(labelOf(subject.resource.kind, subject.name), subject.namespace, [finding]);
}

async function explain(client: Client, subject: Subject, source: Source): Promise<Diagnosis> {
  const { resource, namespace, name } = subject;
  const label = labelOf(resource.kind, name);
  const journal = await fetchRefusals(client, namespace);
  const refusals =
    journal?.filter((each) => each.resource === resource.plural && each.group === groupOf(resource)) ?? [];
  const named = refusals.filter((each) => each.name === name && each.reason !== 'AlreadyExists');
  const changes = named.filter(isChange);
  const nameless = refusals.filter((each) => each.name === '' && each.verb === 'create');
  const refused = (refusal: RefusedRequest) => diagnoseRefusal(refusal, label, Date.now());

  const object = await client.find(resource, subject).catch((error) => {
    // What the caller tried to do says more than that they may not look.
    if (!isForbidden(error) || ![...changes, ...nameless].some(({ isOwn }) => isOwn)) throw error;
    return undefined;
  });
  if (!object) {
    const refusal =
      changes[0] ?? [...nameless, ...named].sort((a, b) => Number(b.isOwn) - Number(a.isOwn) || b.time - a.time)[0];
    if (refusal) return refused(refusal);
    throw new Error(await explainAbsence(client, subject, journal !== undefined));
  }

  const diagnosis = await explainObject(client, object, await gatherFacts(source, namespace || 'default'));
  const standing = changes.filter(({ time }) => time > Date.now() - REFUSAL_STANDS_MS);
  const own = standing.find(({ isOwn }) => isOwn);
  if (own && diagnosis.healthy)
    return { ...refused(own), notes: [describeRequest(own, Date.now()), `As it is stored, ${label} is healthy.`] };
  diagnosis.notes.push(...standing.slice(0, 3).map((each) => `${describeRequest(each, Date.now())} ${each.message}`));
  if (!journal) diagnosis.unseen.push("refused requests and the scheduler's verdicts: this cluster shows no journal");
  return diagnosis;
}

/** The diagnosis, with the evidence that costs requests of its own: sockets, the scheduler's verdicts, the ends of logs. */
export async function explainObject(client: Client, object: KubeObject, around: Facts): Promise<Diagnosis> {
  const facts = await lookCloser(client, [{ object, pods: podsAround(object, around) }], around);
  return withLogs(client, diagnose(object, facts));
}

export async function withLogs(client: Client, diagnosis: Diagnosis): Promise<Diagnosis> {
  const copy = structuredClone(diagnosis);
  await Promise.all(copy.findings.slice(0, MAX_LOGS).map((finding) => addLog(client, finding, copy)));
  return copy;
}

export async function addLog(
  client: Client,
  finding: Finding,
  { namespace, unseen }: Pick<Diagnosis, 'namespace' | 'unseen'>,
): Promise<void> {
  if (!finding.log) return;
  const { pod, container, previous } = finding.log;
  const read = async (previous: boolean) => {
    const query = { container, previous, tailLines: LOG_LINES, limitBytes: 16_384 };
    return text(
      await client.stream(objectPath(Pods, { namespace, name: pod }, 'log'), { query, accept: '*/*', timeoutMs: 7000 }),
    );
  };
  try {
    // A restart may have come between the status and this request.
    const log = (await read(previous)) || (finding.step === 'container' ? await read(!previous).catch(() => '') : '');
    const last = log
      .split(/\r?\n/)
      .filter(Boolean)
      .map((line) => (line.length > MAX_LOG_LINE_LENGTH ? `${line.slice(0, MAX_LOG_LINE_LENGTH)}…` : line));
    if (last.length === 0) finding.commands = finding.commands?.filter((each) => !/^kubectl -n \S+ logs /.test(each));
    finding.evidence = [...(finding.evidence ?? []), ...lines(`Last log lines of ${pod}`, last)];
  } catch (error) {
    unseen.push(`the log of ${pod}: ${messageOf(error)}`);
  }
}
