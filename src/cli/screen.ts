import { Console } from "node:console";
import { Writable } from "node:stream";
import type { WriteStream } from "node:tty";
import { styleText } from "node:util";
import truncate from "cli-truncate";
import { createLogUpdate } from "log-update";
import wrap from "wrap-ansi";
import { plain } from "../text/display.ts";

// What only a real terminal gets: colour, lines fitted to its width, and a part that is redrawn in place.

const FRAME_MS = 100;

type Style = Parameters<typeof styleText>[0];

/** Colour is added to text that is already harmless, so nothing that a model wrote can bring its own. */
const STYLES: readonly (readonly [RegExp, Style])[] = [
  [/(?<=^ *)✓/, "green"],
  [/(?<=^ {4})✗.*|(?<=^ *)✗/, "red"],
  [/(?<=^ *)!/, "yellow"],
  [/^[⠀-⣿]/, "cyan"],
  [/(?<=^ *)·.*|(?<= {2})\[.*\]$/, "dim"],
  [/^Run \w+ [a-z ]+|(?<=^ {2})planbound(?: \S+)+/, "bold"],
];

/** Where the text of a line starts, past its indent and its mark. */
const MARGIN = /^ *(?:[✓✗!·…-] )?/;

export class Screen {
  readonly #stream: WriteStream;
  /** The cursor stays, since hiding it takes a signal handler that would end the process at the first Ctrl-C. */
  readonly #update;
  /** While a part is live, lines wait here for its next frame. */
  #waiting: string[] | null = null;

  constructor(stream: WriteStream) {
    this.#stream = stream;
    this.#update = createLogUpdate(stream, { showCursor: true });
  }

  get columns(): number {
    return this.#stream.columns || 80;
  }

  #paint(line: string): string {
    if (process.env.NO_COLOR) return line;
    const paint = (style: Style) => (part: string) => styleText(style, part, { validateStream: false });
    return STYLES.reduce((painted, [pattern, style]) => painted.replace(pattern, paint(style)), line);
  }

  #fit(line: string): string {
    const margin = Math.min(MARGIN.exec(line)?.[0].length ?? 0, this.columns / 4) | 0;
    // A command must survive being copied.
    if (line.length <= this.columns || line.startsWith("  planbound ")) return this.#paint(line);
    const indent = " ".repeat(margin + 2);
    const [first, ...rest] = wrap(this.#paint(line), this.columns, { trim: false }).split("\n");
    const others = wrap(rest.join(""), this.columns - indent.length, { hard: true });
    return rest.length === 0 ? (first as string) : `${first}\n${others.replace(/^/gm, indent)}`;
  }

  print(text: string): void {
    const fitted = plain(text)
      .split("\n")
      .map((line) => this.#fit(line))
      .join("\n");
    if (this.#waiting) this.#waiting.push(fitted);
    else this.#stream.write(`${fitted}\n`);
  }

  /** Takes the live part away until its next frame, and prints the lines that waited. */
  clear(): void {
    if (!this.#waiting) return;
    this.#update.clear();
    for (const text of this.#waiting.splice(0)) this.#stream.write(`${text}\n`);
  }

  /** Keeps `render`'s lines beneath all that is printed, until the result is called. */
  showLive(render: (size: { columns: number; rows: number }) => readonly string[]): () => void {
    this.#waiting = [];
    const timer = setInterval(() => {
      if (this.#waiting?.length) this.clear();
      const { columns } = this;
      const lines = render({ columns, rows: this.#stream.rows || 24 });
      // A line that wraps could not be erased exactly.
      this.#update(lines.map((line) => truncate(this.#paint(plain(line)), columns - 1)).join("\n"));
    }, FRAME_MS).unref();

    // What a flow logs would otherwise land inside the live part.
    const { console } = globalThis;
    const write: Writable["_write"] = (chunk, _encoding, done) => {
      this.print(String(chunk).replace(/\n$/, ""));
      done();
    };
    globalThis.console = new Console(new Writable({ write }));

    return () => {
      clearInterval(timer);
      this.clear();
      this.#waiting = null;
      globalThis.console = console;
    };
  }
}
