import Anser from 'anser';

/** A line can change colour with every character, and each change costs an element. */
const MAX_SPANS = 100;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they enclose a title or a link for a terminal.
const WINDOW_COMMAND = /\x1b\][^\x07\x1b]*(\x07|\x1b\\)/g;

/** Text for a terminal. Its colour codes become classes, and its other control codes are dropped. */
export function Coloured({ text }: { text: string }) {
  if (!text.includes('\x1b')) return <>{visible(text)}</>;
  const spans = Anser.ansiToJson(text.replace(WINDOW_COMMAND, ''), { use_classes: true, remove_empty: true });
  const rest = spans.slice(MAX_SPANS).map(({ content }) => content);
  return (
    <>
      {spans.slice(0, MAX_SPANS).map(({ content, fg, decorations }, index) => (
        <span key={index} class={[fg?.replace('bright-', ''), ...decorations.map((each) => `ansi-${each}`)].join(' ')}>
          {visible(content)}
        </span>
      ))}
      {visible(rest.join(''))}
    </>
  );
}

const visible = (text: string) => text.replace(/[^\P{Cc}\t\n]/gu, '');
