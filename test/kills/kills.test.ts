import { expect, it } from "vitest";
import { killUntil } from "./kills.js";

it.runIf(process.platform === "linux")("a run and an apply survive being killed at random moments", async () => {
  expect((await killUntil(1)).repositories).toBe(1);
});
