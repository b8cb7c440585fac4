const MAX_WITH_NAMED_HOST = 2048;

/**
 * An absolute URL or path. Under a scheme such as `https` the parser turns the host into Punycode, which takes
 * quadratic time, so a long text is read under a scheme that leaves the host as it is.
 */
export function isUri(text: string): boolean {
  if (text.startsWith('/')) return true;
  if (text.length <= MAX_WITH_NAMED_HOST) return URL.canParse(text);
  return /^[a-z][a-z\d+.-]*:/i.test(text) && URL.canParse(text.replace(/^[^:]*/, 'none'));
}
