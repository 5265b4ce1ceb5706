import { expect, it } from "vitest";
import { loadConfig } from "../../src/runtime/settings/config.ts";
import { bareProject } from "../support/cli.ts";

const HIDE_SDK = `process.getBuiltinModule("module").registerHooks({
  resolve: (name, context, next) => next(name.replace("@temporalio/", "@absent/"), context),
});`;

/** A user who has not installed Temporal's SDK. */
function withoutSdk(files) {
  const user = bareProject({ "a.js": "1\n", ...files });
  const hooks = user.save("hooks.mjs", HIDE_SDK);
  return (...args) => user.planbound(args, { env: { ...user.env, NODE_OPTIONS: `--import ${hooks}` } });
}

it("runs locally without the SDK, and otherwise gives the line that installs it", () => {
  const planbound = withoutSdk({ "planbound.yaml": "temporal: 127.0.0.1:1\n" });
  const { json: run } = planbound("run", "Try", "--no-temporal", "--json");
  expect(run.status).toBe("succeeded");
  expect(planbound("status", "last", "--json").json).toEqual(run);

  const install =
    "planbound: Temporal's SDK is not installed. Run: npm install @temporalio/client @temporalio/envconfig";
  expect(planbound("run", "Try")).toMatchObject({ code: 2, stderr: `${install}\n` });
  expect(planbound("worker")).toMatchObject({
    code: 2,
    stderr: `${install} @temporalio/worker @temporalio/workflow @temporalio/activity\n`,
  });
});

it("refuses options that would do nothing, or make no sense", () => {
  const planbound = withoutSdk({ "planbound.yaml": "# temporal: later\nbroken" });
  expect(planbound("list").code).toBe(0);
  expect(planbound("list", "--namespace", "builds").stderr).toContain("go with --temporal");
  expect(planbound("worker", "--slots", "0").stderr).toContain("--slots takes a number from 1");
});

it("takes an address or several settings, and names a misspelt one", async () => {
  const read = async (text) => (await loadConfig(new Map([["planbound.yaml", Buffer.from(text)]]), {})).temporal;
  expect(await read("temporal: host:7233")).toEqual({ address: "host:7233" });
  expect(await read("\uFEFFtemporal:\r\n  remote: origin\r\n")).toEqual({ remote: "origin" });
  for (const off of ["temporal:", "temporal: false"]) expect(await read(off)).toBeUndefined();
  await expect(read("temporal: { taskqueue: shop }")).rejects.toThrow('Did you mean "taskQueue"?');
});
