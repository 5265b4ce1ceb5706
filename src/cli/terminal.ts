import { messageOf, Refusal } from "../refusal.ts";
import { inertJson, plain } from "../text/display.ts";
import type { Screen } from "./screen.ts";

export const EXIT = { ok: 0, unsuccessful: 1, refused: 2, waiting: 3 } as const;

/** All that a command prints goes through here, where it is made harmless to the terminal. */
export class Terminal {
  readonly wantsJson: boolean;
  /** A person is there to be asked. */
  readonly isInteractive: boolean;
  /** Null unless progress goes to a real terminal. */
  readonly screen: Screen | null;
  readonly #noticed = new Set<string>();

  static async open(wantsJson: boolean): Promise<Terminal> {
    const stream = wantsJson ? process.stderr : process.stdout;
    const isScreen = stream.isTTY && process.env.TERM !== "dumb";
    return new Terminal(wantsJson, isScreen ? new (await import("./screen.ts")).Screen(stream) : null);
  }

  private constructor(wantsJson: boolean, screen: Screen | null) {
    this.wantsJson = wantsJson;
    this.screen = screen;
    this.isInteractive = !wantsJson && !!process.stdin.isTTY && !!process.stdout.isTTY;
    // A flow runs in this process, and what it logs must not get into the JSON.
    if (wantsJson) globalThis.console = new console.Console(process.stderr);
    // A reader such as "head" may leave early. That must not cut a run or an apply short.
    for (const stream of [process.stdout, process.stderr]) {
      stream.on("error", (error: NodeJS.ErrnoException) => {
        if (error.code !== "EPIPE") process.exitCode = EXIT.unsuccessful;
      });
    }
  }

  get columns(): number {
    return this.screen?.columns ?? Infinity;
  }

  progress(text: string): void {
    if (this.screen) this.screen.print(text);
    else (this.wantsJson ? process.stderr : process.stdout).write(`${plain(text)}\n`);
  }

  /** A run that is answered and goes on gives its notices again. */
  notice(text: string): void {
    if (!this.#noticed.has(text)) this.progress(text);
    this.#noticed.add(text);
  }

  /** A remark that must stay out of what is piped onwards. */
  aside(text: string): void {
    this.screen?.clear();
    process.stderr.write(`${plain(text)}\n`);
  }

  result(json: unknown, text: () => string): void {
    if (this.wantsJson) process.stdout.write(`${inertJson(json)}\n`);
    else this.progress(text().trimEnd());
  }

  /** A result that is a file's content, which is never wrapped or coloured. */
  document(json: unknown, bytes: Buffer | string): void {
    if (this.wantsJson) this.result(json, String);
    else this.data(bytes);
  }

  /** Data for another program, which gets the exact bytes. A person at a terminal gets them made harmless. */
  data(bytes: Buffer | string): void {
    process.stdout.write(process.stdout.isTTY ? plain(bytes.toString()) : bytes);
  }

  refuse(message: string): void {
    this.fail(new Refusal(message));
  }

  fail(error: unknown): void {
    const message = messageOf(error);
    this.aside(`planbound: ${process.env.PLANBOUND_DEBUG && error instanceof Error ? error.stack : message}`);
    if (this.wantsJson) this.result({ error: message }, () => message);
    process.exitCode = error instanceof Refusal ? EXIT.refused : EXIT.unsuccessful;
  }
}
