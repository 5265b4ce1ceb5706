import { readFileSync } from "node:fs";
import { join } from "node:path";
import { match } from "ts-pattern";
import { describe, expect, test } from "vitest";
import { createAdapter } from "../../src/models/presets.ts";
import { CLIS } from "../../src/models/types.ts";
import { adapterContract, type Connect } from "../../src/testing/adapter-contract.ts";
import { SAMPLES } from "../docs/pages.ts";
import { writeFiles } from "../support/files.ts";
import { ask, FAKE_KEY, HTTP_PRESETS, ONE_REPLY, providerEnv, turnsFor } from "../support/mock-models.ts";
import { emptyPlace } from "../support/mock-place.ts";
import { startMock } from "../support/mock-server.ts";
import { stage } from "./stage.ts";
import { preceded, TAKES } from "./takes.ts";

function honours(connect: Connect, except: readonly string[] = []): void {
  for (const { name, scenario, run } of adapterContract(connect)) {
    if (!except.includes(scenario)) test.concurrent(name, run);
  }
}

describe.each(Object.entries(HTTP_PRESETS))("%s", (name, preset) =>
  honours(
    async (scenario, key) => {
      const mock = await startMock(turnsFor(scenario));
      return {
        adapter: await createAdapter(name, preset, { root: "/", env: providerEnv(mock.url, key) }),
        received: () => mock.requests.map(({ raw }) => raw).join(),
        tokens: ONE_REPLY,
        close: mock.close,
      };
    },
    ["edit"],
  ),
);

describe.each(CLIS)("%s", (cli) =>
  honours(async (scenario, key) => {
    const { reply, edit, truncated, cut, refused } = TAKES[cli];
    const takes = match(scenario)
      .with({ type: "reply" }, ({ text }) => [reply(text, 1), reply(text, 2)])
      .with({ type: "edit" }, ({ path, content, text }) => [
        { ...preceded(edit(), reply(text)), write: { [path]: content } },
      ])
      .with({ type: "truncated" }, ({ text }) => [truncated(text)])
      .with({ type: "cut" }, ({ text }) => [cut(text)])
      .with({ type: "refused" }, ({ status, message }) => [refused(status, message)])
      .with({ type: "silent" }, () => [{ exit: "never" }])
      .exhaustive();
    const { adapter, starts, remove } = await stage({ cli }, takes, { SOME_API_KEY: key });
    const inputs = () => starts().map(({ input }) => input);
    return { adapter, received: () => inputs().join(), tokens: ONE_REPLY, close: remove };
  }),
);

describe("command", () =>
  honours(
    async (scenario, key) => {
      const { root, env, remove } = emptyPlace();
      const body = match(scenario)
        .with({ type: "reply" }, ({ text }) => `echo '${text}'`)
        .with({ type: "edit" }, ({ path, content, text }) => `printf '${content}' > ${path}; echo '${text}'`)
        .otherwise(() => "sleep 60");
      writeFiles(root, { prompts: "", "agent.sh": `#!/bin/sh\ncat >> ${root}/prompts\n${body}\n` });
      return {
        adapter: await createAdapter("mine", { command: "./agent.sh" }, { root, env: { ...env, MY_TOKEN: key } }),
        received: () => readFileSync(join(root, "prompts"), "utf8"),
        close: remove,
      };
    },
    ["truncated", "cut", "refused"],
  ));

test.for(["Test timed out", "FAIL rate limit resets", "expected 401 Unauthorized"])(
  "a command that fails with %j is not judged by its words, and its key is masked",
  async (words, { onTestFinished }) => {
    const { root, dir, env, remove } = emptyPlace();
    onTestFinished(remove);
    const preset = { command: "sh", args: ["-c", `echo "${words} $MY_TOKEN"; exit 1`] };
    const adapter = await createAdapter("mine", preset, { root, env: { ...env, MY_TOKEN: FAKE_KEY } });
    expect(await ask(adapter, { dir })).toMatchObject({
      text: `sh exited with status 1.\n${words} [secret withheld]`,
      failure: { kind: "other" },
    });
  },
);

describe("the samples in the docs", () => {
  async function startMyFakeServer(scenario) {
    const { url, requests, close } = await startMock(turnsFor(scenario));
    return { url: `${url}/v1`, close, bodies: { join: () => requests.map(({ raw }) => raw).join() } };
  }
  const source = (SAMPLES["adapters js 1"] + SAMPLES["adapters js 2"]).replace(/^export |^import .*/gm, "");
  new Function("test", "adapterContract", "startMyFakeServer", source)(
    test.concurrent,
    adapterContract,
    startMyFakeServer,
  );
});

test("an adapter that always claims success fails every check", async () => {
  const adapter = { usesCheckout: true, complete: async () => ({ text: "All done.", finish: "stop" }) };
  const checks = adapterContract(() => ({ adapter, received: () => "something" }));
  const results = await Promise.allSettled(checks.map(({ run }) => run()));
  expect(results.map(({ status }) => status)).toEqual(checks.map(() => "rejected"));
});
