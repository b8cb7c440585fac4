import type { RefObject } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

/** `latest`, or while text in `element` is selected, what it was before. The caller must say that it holds back. */
export function useHeldWhileSelected<T>(element: RefObject<HTMLElement | null>, latest: T): T {
  const [isSelected, setSelected] = useState(false);
  const shown = useRef(latest);
  useEffect(() => {
    const follow = () => {
      const selection = getSelection();
      setSelected(selection?.isCollapsed === false && element.current?.contains(selection.anchorNode) === true);
    };
    document.addEventListener('selectionchange', follow);
    return () => document.removeEventListener('selectionchange', follow);
  }, []);
  if (!isSelected) shown.current = latest;
  return shown.current;
}
