import { oneLine } from '../core/system/text.ts';

const CSI = '\u001b[';

/** Lines that stay below everything else on a terminal, and are redrawn in place. Elsewhere, nothing. */
export class LiveLines {
  private lines: readonly string[] = [];
  private drawn = 0;
  private hidden = false;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  set(lines: readonly string[]): void {
    this.lines = lines;
    if (!this.hidden) this.show();
  }

  /** Until `show`, since the cursor is wanted for something else. */
  hide(): void {
    if (this.drawn > 0) this.stream.write(`\r${CSI}${this.drawn}A${CSI}J`);
    this.drawn = 0;
    this.hidden = true;
  }

  show(): void {
    this.hide();
    this.hidden = false;
    const { isTTY, rows } = this.stream;
    if (!isTTY || process.env.TERM === 'dumb' || this.lines.length === 0) return;
    // What wraps or scrolls out of sight could not be erased, so wrapping is off meanwhile.
    const lines = this.lines.slice(0, rows ? rows - 1 : undefined).map((line) => `  ${oneLine(line)}\n`);
    this.stream.write(`${CSI}?7l${lines.join('')}${CSI}?7h`);
    this.drawn = lines.length;
  }
}
