import { ApiError } from '@coracle/api';

/** A well-formed patch that does not fit its object. kubectl prints the causes of a 422, and not its message. */
export function unprocessable(message: string): ApiError {
  const causes = [{ reason: 'FieldValueInvalid', field: 'patch', message }];
  return new ApiError(422, 'Invalid', `the patch is invalid: ${message}`, { causes });
}
