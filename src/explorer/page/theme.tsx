import { createContext, type JSX } from "preact";
import { useEffect, useState } from "preact/hooks";

export type Theme = "light" | "dark";

/** For what is drawn on a canvas, which does not follow the stylesheet by itself. */
export const ThemeContext = createContext<Theme>("light");

/** The system's theme, until the reader chooses the other. */
export function useTheme(): [Theme, JSX.Element] {
  const [query] = useState(() => matchMedia("(prefers-color-scheme: dark)"));
  const system = (): Theme => (query.matches ? "dark" : "light");
  const [theme, setTheme] = useState(system);
  useEffect(() => query.addEventListener("change", () => setTheme(system())), []);
  // Before the children's effects, which read the colours.
  document.documentElement.style.colorScheme = theme;
  const other = theme === "dark" ? "light" : "dark";
  return [
    theme,
    <button type="button" class="quiet" aria-label={`Use the ${other} theme`} onClick={() => setTheme(other)}>
      ◐
    </button>,
  ];
}

const resolved = new Map<string, string>();

/** A token's colour in the theme in force. */
export function colour(token: string): string {
  const { style } = document.documentElement;
  const key = `${style.colorScheme} ${token}`;
  if (!resolved.has(key)) {
    style.setProperty("outline-color", `var(${token})`);
    resolved.set(key, getComputedStyle(document.documentElement).outlineColor);
  }
  return resolved.get(key) as string;
}
