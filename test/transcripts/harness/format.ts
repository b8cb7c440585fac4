// A transcript is a list of steps, with an empty line after each:
//
//   # Any comment.
//   command word word
//   input, in YAML
//   ----
//   what the components did in response, if anything

export interface Step {
  /** All of the step above its `----`, as written. */
  readonly head: string;
  readonly command: string;
  readonly words: string[];
  readonly input: string;
}

export function parseTranscript(text: string): Step[] {
  if (/[\r\uFEFF]/.test(text)) throw new Error('save the transcript with LF line ends and no byte order mark');
  return text
    .trim()
    .split(/\n\n+/)
    .map((paragraph) => {
      const [head = ''] = paragraph.split(/\n----$/m);
      const [first = '', ...input] = head.split('\n').filter((line) => !line.startsWith('#'));
      const [command = '', ...words] = first.split(' ');
      return { head, command, words, input: input.join('\n') };
    });
}

export function formatStep({ head }: Step, output: readonly string[]): string {
  return output.length > 0 ? [head, '----', ...output].join('\n') : head;
}
