export { type Applied, Applier, follow } from './apply.ts';
export { type Diagnosis, type Evidence, type Finding, plural, type StepState } from './diagnosis.ts';
export { labelOf, labelOfObject } from './subject.ts';
export { describeFight, describeWriter, history } from './trace/history.ts';
export { toOtlp } from './trace/otlp.ts';
export { type Branch, caveatsOf, toTree, trace } from './trace/trace.ts';
export { serveUi } from './ui/server.ts';
export { why } from './why.ts';
