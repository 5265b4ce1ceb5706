import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAdapter } from "../../src/models/presets.ts";
import type { CliPreset } from "../../src/models/types.ts";
import { emptyPlace } from "../support/mock-place.ts";
import type { Take } from "./takes.ts";

/** An adapter for a program that is played by the stand-in. */
export async function stage(preset: CliPreset, takes: readonly Take[], extraEnv = {}) {
  const place = emptyPlace({ [preset.cli]: join(import.meta.dirname, "stand-in.js") });
  const log = join(place.base, "starts.jsonl");
  writeFileSync(log, "");
  // An empty NODE_V8_COVERAGE keeps the stand-in out of the coverage run, which would slow every start.
  const env = { ...place.env, TAKES: JSON.stringify(takes), STARTS: log, NODE_V8_COVERAGE: "", ...extraEnv };
  const lines = () => readFileSync(log, "utf8").split("\n").slice(0, -1);
  return {
    ...place,
    adapter: await createAdapter("agent", preset, { root: place.root, env }),
    starts: () => lines().map((line) => JSON.parse(line)),
  };
}
