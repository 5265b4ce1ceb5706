/** Keeps the start and the end of a stream of text, up to `limit` characters in all. */
export class BoundedText {
  readonly #half: number;
  #head = "";
  #tail = "";
  #length = 0;

  constructor(limit: number) {
    this.#half = Math.ceil(limit / 2);
  }

  get isWhole(): boolean {
    return this.#length <= 2 * this.#half;
  }

  append(text: string): void {
    const room = this.#half - this.#head.length;
    this.#length += text.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    // Trimming copies the tail, so it waits until there is as much to drop as to keep.
    if (this.#tail.length > 2 * this.#half) this.#tail = this.#keptTail();
  }

  toString(): string {
    const gap = this.isWhole ? "" : `\n[${this.#length - 2 * this.#half} characters left out]\n`;
    return (this.#head + gap + this.#keptTail()).toWellFormed();
  }

  #keptTail(): string {
    return this.#tail.slice(Math.max(0, this.#tail.length - this.#half));
  }
}

/** Turns chunks of text into calls with whole lines. A line longer than `limit` is skipped. */
export function byLine(onLine: (line: string) => void, limit = 64 * 1024 * 1024): (chunk: string) => void {
  let pending: string | null = "";
  return (chunk) => {
    for (const [index, piece] of chunk.split("\n").entries()) {
      if (index > 0) {
        if (pending) onLine(pending);
        pending = "";
      }
      pending = pending === null || pending.length + piece.length > limit ? null : pending + piece;
    }
  };
}
