import * as fc from "fast-check";
import { expect, test } from "vitest";
import { BoundedText, byLine } from "../../src/process/output.ts";

const chunks = fc.array(fc.string({ unit: fc.constantFrom("a", "b", "c", "\n") }));

test("bounded text keeps both ends, however it arrives", () =>
  fc.assert(
    fc.property(chunks, fc.integer({ min: 1, max: 20 }), (pieces, half) => {
      const text = new BoundedText(2 * half);
      for (const piece of pieces) text.append(piece);
      const whole = pieces.join("");
      const excess = whole.length - 2 * half;
      const cut = `${whole.slice(0, half)}\n[${excess} characters left out]\n${whole.slice(-half)}`;
      expect([text.toString(), text.isWhole]).toEqual(excess > 0 ? [cut, false] : [whole, true]);
    }),
  ));

test("lines come whole or not at all, however they arrive", () =>
  fc.assert(
    fc.property(chunks, (pieces) => {
      const lines = [];
      pieces.forEach(byLine((line) => lines.push(line), 4));
      const ended = pieces.join("").split("\n").slice(0, -1);
      expect(lines).toEqual(ended.filter(({ length }) => length > 0 && length <= 4));
    }),
  ));
