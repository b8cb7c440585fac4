// The script of the threads on which long jobs run. See jobs/job.ts.

import { serveJobs } from './core/jobs/serve.ts';
import { matchConditions } from './features/admission/matching/expressions.ts';
import { compileErrors } from './features/admission/policies/compile-errors.ts';
import { policyEvaluation } from './features/admission/policies/evaluation.ts';
import { typeChecking } from './features/admission/policies/type-checking.ts';
import { schemaCheck } from './features/custom-resources/definition/schemas.ts';
import { validation } from './features/custom-resources/schema/validation.ts';

serveJobs([validation, schemaCheck, policyEvaluation, matchConditions, compileErrors, typeChecking]);
