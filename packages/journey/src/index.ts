export { type Applied, Applier, follow } from './apply.ts';
export { type Diagnosis, type Evidence, type Finding, plural, type StepState } from './diagnosis.ts';
export { labelOfObject } from './subject.ts';
export { why } from './why.ts';
