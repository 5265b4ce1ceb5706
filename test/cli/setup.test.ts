import fs from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { bareProject } from "../support/cli.ts";
import { writeFiles } from "../support/files.ts";

const program = (version) => `#!/bin/sh\necho ${version}`;
const NODE_PROJECT = {
  "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
  "package-lock.json": "{}",
};
const SCHEMA = ".planbound/config.schema.json";

const failuresOf = ({ checks }) =>
  Object.fromEntries(checks.flatMap(({ name, status, message }) => (status === "failed" ? [[name, message]] : [])));

it("init writes what it finds, with a schema that agrees with the loader, and never replaces a configuration", () => {
  const user = bareProject(
    { ...NODE_PROJECT, "src/a.js": "" },
    { codex: program("0.9.1"), gemini: program("1.0"), npm: program(1) },
  );
  const { code, stdout } = user.planbound(["init"], { cwd: join(user.dir, "src") });
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(/✓ agent codex +codex, version 0\.9\.1.*✗ sandbox.*Install it with/s),
  ]);
  const written = user.read("planbound.yaml");
  expect(parse(written)).toEqual({
    defaultAgent: "codex",
    steps: { "senior-reviewer": "gemini" },
    test: "npm test",
    setup: "npm ci",
    lock: "npm install --package-lock-only --ignore-scripts",
  });

  expect(written).toContain(`$schema=${SCHEMA}\n`);
  const accepts = new Ajv({ strict: false }).compile(JSON.parse(user.read(SCHEMA)));
  const withExamples = parse(written.replace(/^# (?=\w+: [[{])/gm, ""));
  const presets = { a: { cli: "claude" }, b: { provider: "openai", model: "m" }, c: { command: "./x", args: [1] } };
  expect(
    [withExamples, null, { agents: presets, steps: { x: ["a", "b"] }, allow: "src" }].map((config) => accepts(config)),
  ).toEqual([true, true, true]);
  for (const bad of [{ tset: "x" }, { agents: { a: { cli: "cluade" } } }, { sandbox: "no" }, { allow: [1] }])
    expect(accepts(bad)).toBe(false);

  writeFiles(user.dir, { "planbound.yaml": "test: mine\n", [SCHEMA]: null });
  expect(user.planbound(["init", "--json"]).json.written).toEqual([SCHEMA]);
  expect(user.read("planbound.yaml")).toBe("test: mine\n");
});

it("init takes a provider's model, and writes neither a key nor a path of this machine", () => {
  const user = bareProject({ "conftest.py": "", ".venv/bin/python": program(3) });
  const env = { ...user.env, OPENAI_API_KEY: "made-up-key-123456" };
  expect(user.planbound(["init", "--agent", "openai"], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("openai/MODEL"),
  });
  const { stdout } = user.planbound(["init", "--agent", "openai/some-model"], { env });
  expect(stdout).toContain("✓ agent openai/some-model");
  expect(parse(user.read("planbound.yaml"))).toEqual({ defaultAgent: "openai/some-model" });
  expect(stdout + user.read("planbound.yaml")).not.toContain(env.OPENAI_API_KEY);
});

it("init writes through no link that came with the repository", () => {
  const user = bareProject({ [SCHEMA]: { link: "../../precious" } });
  const precious = user.save("precious", "mine");
  expect(user.planbound(["init"]).code).toBe(0);
  expect(fs.readFileSync(precious, "utf8")).toBe("mine");
  writeFiles(user.dir, { ".planbound": null });
  writeFiles(user.dir, { ".planbound": { link: ".." } });
  expect(user.planbound(["init"]).code).toBe(2);
});

it("doctor names each failure with its fix, and passes once they are mended", () => {
  const config = {
    defaultAgent: "claude",
    steps: { coder: "codex", planner: "anthropic/m", documenter: "cluade" },
    test: "CI=1 jest --ci",
    lock: "./lock.sh",
  };
  const user = bareProject(
    { "planbound.yaml": JSON.stringify(config) },
    { codex: "#!/bin/sh\necho no native part >&2; exit 1" },
  );
  const { code, json } = user.planbound(["doctor", "--json"]);
  expect([code, failuresOf(json)]).toEqual([
    1,
    {
      test: expect.stringContaining("jest, which is not found"),
      lock: expect.stringContaining("./lock.sh"),
      "agent claude": expect.stringContaining("npm install -g"),
      "agent codex": expect.stringContaining("no native part"),
      "agent anthropic/m": expect.stringContaining("ANTHROPIC_API_KEY"),
      "agent cluade": expect.stringContaining('Did you mean "claude"?'),
      sandbox: expect.stringContaining("sandbox: false"),
    },
  ]);

  writeFiles(user.bin, { claude: program("2.0.0") });
  writeFiles(user.dir, {
    "node_modules/.bin/jest": program(1),
    "planbound.yaml": "{ defaultAgent: claude, test: jest, sandbox: false }",
  });
  expect(user.planbound(["doctor"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/! sandbox.*planbound run "Your task"/s),
  });
});

it("doctor stops at what all else depends on", () => {
  const user = bareProject({ "planbound.yaml": "tset: x" });
  const failures = (options) => failuresOf(user.planbound(["doctor", "--json"], options).json);
  expect(failures()).toEqual({ config: expect.stringContaining('Did you mean "test"?') });
  expect(failures({ cwd: user.home })).toEqual({ repository: expect.stringContaining("git init") });
  writeFiles(user.bin, { git: null });
  writeFiles(user.bin, { git: program("git version 2.9.5") });
  expect(failures()).toEqual({ git: "This is git 2.9.5. Install 2.38 or later." });
});

it.each([
  [
    "takes no lockfile that git ignores",
    { "Cargo.toml": "", "Cargo.lock": "", ".gitignore": "Cargo.lock\n" },
    { test: "cargo test", setup: "cargo fetch" },
  ],
  [
    "has Poetry run the tests that it sets up",
    { "poetry.lock": "", "conftest.py": "" },
    { test: "poetry run python -m pytest", setup: "poetry install", lock: "poetry lock" },
  ],
])("init %s", (_, files, expected) => {
  const user = bareProject(files);
  user.planbound(["init"]);
  expect(parse(user.read("planbound.yaml"))).toEqual(expected);
});
