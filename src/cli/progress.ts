const QUIET_MS = 500;
const REDRAW_MS = 100;

/** One line on standard error that long work keeps up to date. It appears only on a terminal. */
export class Progress {
  private dueMs = performance.now() + QUIET_MS;
  private shown = false;

  update(text: () => string): void {
    if (!process.stderr.isTTY || performance.now() < this.dueMs) return;
    this.dueMs = performance.now() + REDRAW_MS;
    this.shown = true;
    process.stderr.write(`\r\u001B[K${text()}`);
  }

  clear(): void {
    if (this.shown) process.stderr.write("\r\u001B[K");
  }
}
