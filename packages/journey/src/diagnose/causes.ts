// Many stuck objects often have one cause: five workloads wait for one Secret, and their Services and Ingress for them.
import { controllerOf, isDeleting, type KubeObject } from '@coracle/api';
import { type Diagnosis, type Finding, STEPS } from '../diagnosis.ts';
import { groupBy } from '../observe/facts.ts';
import { travels } from '../subject.ts';

export interface RootCause {
  /** `secret/db is missing`. */
  summary: string;
  /** Empty if the cause lies outside any namespace. */
  namespace: string;
  /** As the first of the objects has it. */
  finding: Finding;
  objects: { subject: string; namespace: string }[];
}

/** Leaves out what is a part of a workload that is among them, unless its own deletion may be stuck. */
export function topmost(objects: readonly KubeObject[]): KubeObject[] {
  const workloads = new Set(objects.filter(travels).map(({ metadata }) => metadata.uid));
  return objects.filter((object) => !workloads.has(controllerOf(object)?.uid ?? '') || isDeleting(object));
}

/** The cause that stops most comes first. */
export function groupByCause(diagnoses: readonly Diagnosis[]): RootCause[] {
  const entries = diagnoses
    .filter(({ stuck }) => stuck)
    .flatMap(({ subject, namespace, findings }) =>
      findings.map((finding) => {
        const { summary = `${subject}: ${finding.reason}`, isClusterWide = false } = finding.cause ?? {};
        return { summary, namespace: isClusterWide ? '' : namespace, finding, object: { subject, namespace } };
      }),
    );
  const groups = groupBy(entries, ({ namespace, summary }) => `${namespace} ${summary}`);
  return [...groups.values()]
    .flatMap((same) => {
      // A workload's finding tells more than its Service's echo of it.
      const [fullest] = same.toSorted((a, b) => (b.finding.evidence?.length ?? 0) - (a.finding.evidence?.length ?? 0));
      const objects = [
        ...new Map(same.map(({ object }) => [`${object.namespace} ${object.subject}`, object])).values(),
      ];
      return fullest
        ? { summary: fullest.summary, namespace: fullest.namespace, finding: fullest.finding, objects }
        : [];
    })
    .sort(
      (a, b) =>
        b.objects.length - a.objects.length ||
        STEPS.indexOf(a.finding.step) - STEPS.indexOf(b.finding.step) ||
        `${a.namespace} ${a.summary}`.localeCompare(`${b.namespace} ${b.summary}`),
    );
}
