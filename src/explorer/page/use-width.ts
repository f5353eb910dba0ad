import { useLayoutEffect, useState } from "preact/hooks";

/** For the first draw, which is replaced before it is seen, and for an element that is hidden. */
const LEAST_WIDTH = 100;

export function useWidth(element: { current: HTMLElement | null }): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const target = element.current as HTMLElement;
    setWidth(target.clientWidth);
    // Drawing changes the element's height, which must not happen inside the observer's own callback.
    const observer = new ResizeObserver(() => requestAnimationFrame(() => setWidth(target.clientWidth)));
    observer.observe(target);
    return () => observer.disconnect();
  }, []);
  return Math.max(LEAST_WIDTH, width);
}
