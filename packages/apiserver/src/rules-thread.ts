// The script of the threads on which long jobs run. See jobs/job.ts.
import { compileErrors } from './admission/compile-errors.ts';
import { matchConditions } from './admission/expressions.ts';
import { judgement } from './admission/policies/judge.ts';
import { typeChecking } from './admission/policies/type-checking.ts';
import { schemaCheck } from './custom-resources/definition/schemas.ts';
import { validation } from './custom-resources/schema/validation.ts';
import { serveJobs } from './jobs/serve.ts';

serveJobs([validation, schemaCheck, judgement, matchConditions, compileErrors, typeChecking]);
