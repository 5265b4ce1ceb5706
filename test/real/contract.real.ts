import { describe, test } from "vitest";
import { createAdapter } from "../../src/models/presets.ts";
import { adapterContract } from "../../src/testing/adapter-contract.ts";
import { HTTP_PRESETS, ONE_REPLY, turnsFor } from "../support/mock-models.ts";
import { CLI_PRESETS, realWorld } from "./world.ts";

describe.each(Object.entries({ ...CLI_PRESETS, ...HTTP_PRESETS }))("%s", (name, preset) => {
  const checks = adapterContract(async (scenario, key) => {
    const world = await realWorld(turnsFor(scenario), key);
    return {
      adapter: await createAdapter(name, preset, world),
      received: () => world.mock.requests.map(({ raw }) => raw).join(),
      tokens: ONE_REPLY,
      close: world.close,
    };
  });
  for (const { name, scenario, run } of checks) if (scenario !== "edit" || "cli" in preset) test(name, run);
});
