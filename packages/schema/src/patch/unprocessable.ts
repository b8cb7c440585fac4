import { ApiError } from '@coracle/api';

const MAX_MESSAGE_LENGTH = 64 * 1024;

/** A well-formed patch that does not fit its object. kubectl prints the causes of a 422, and not its message. */
export function unprocessable(problem: string): ApiError {
  const message = problem.length > MAX_MESSAGE_LENGTH ? `${problem.slice(0, MAX_MESSAGE_LENGTH)}…` : problem;
  const causes = [{ reason: 'FieldValueInvalid', field: 'patch', message }];
  return new ApiError(422, 'Invalid', `the patch is invalid: ${message}`, { causes });
}
