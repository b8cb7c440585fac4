export { type Applied, Applier, follow } from './apply.ts';
export { type Diagnosis, type Evidence, type Finding, plural, type StepState } from './diagnosis.ts';
export { labelOfObject } from './subject.ts';
export { toOtlp } from './trace/otlp.ts';
export { type Branch, caveatsOf, toTree, trace } from './trace/trace.ts';
export { serveUi } from './ui/server.ts';
export { why } from './why.ts';
