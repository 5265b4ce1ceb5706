import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";

it("200 seeds come to the outcome of an unbroken run under every kind of fault, and keep the promises", () => {
  // Counting coverage would make it several times slower.
  const env = { PATH: process.env.PATH, NODE_V8_COVERAGE: "" };
  const totals = execFileSync(process.execPath, [join(import.meta.dirname, "run.js"), "0", "200"], {
    env,
    encoding: "utf8",
  });
  const formats = ["seven", "markdown", "yaml", "flow"];
  const endings = ["succeeded", "rejected", "failed", "declined"];
  const faults = [
    "crash",
    "cancel",
    "journal error",
    "write error",
    "model timeout",
    "model error",
    "command timeout",
    "command error",
  ];
  expect([...formats, ...endings, ...faults].filter((name) => !totals.includes(name))).toEqual([]);
});
