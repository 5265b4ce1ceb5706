import { describe, expect, it } from "vitest";
import { judge } from "../../support/runs.ts";
import { lines, runChangersAmong } from "../source/verdict.ts";

const PROJECT = lines("[project]", 'name = "a"');

describe("pytest's settings", () => {
  const ini = (header) =>
    lines(
      `[${header}]`,
      "; the slow ones run nightly",
      'addopts = -m "not slow"',
      "    --strict-markers",
      "xfail_strict: True",
      "filterwarnings =",
      "\terror",
      "\tignore:old name",
    );
  const toml = (header) =>
    lines(
      `[${header}]`,
      'filterwarnings = ["error", "ignore:old name"]',
      'addopts = ["-m", "not slow", "--strict-markers"]',
      "xfail_strict = true",
    );
  const HOMES = {
    "pytest.toml": toml("pytest"),
    "pytest.ini": ini("pytest"),
    "pyproject.toml": toml("tool.pytest.ini_options"),
    "tox.ini": ini("pytest"),
    "setup.cfg": ini("tool:pytest"),
  };
  const MOVES = Object.keys(HOMES).flatMap((from) =>
    Object.keys(HOMES).flatMap((to) => (from === to ? [] : [[from, to]])),
  );
  const moving = (from, to, { text = HOMES[to], beside = {}, ...options } = {}) =>
    runChangersAmong({ [from]: HOMES[from], ...beside }, { [from]: null, [to]: text }, options);

  it.each(MOVES)("may move from %s to %s, but not change on the way", async (from, to) => {
    expect(await moving(from, to)).toEqual([]);
    expect(await moving(from, to, { text: HOMES[to].replace("not slow", "fast") })).toEqual([to]);
  });

  it("may leave a file that stays, past one that says nothing of them", async () => {
    const files = { "setup.cfg": HOMES["setup.cfg"], "tox.ini": "[tox]\n", "pyproject.toml": PROJECT };
    const texts = { "setup.cfg": "[flake8]\n", "pyproject.toml": PROJECT + toml("tool.pytest") };
    expect(await runChangersAmong(files, texts)).toEqual([]);
  });

  it("read the same as Windows saves them", async () => {
    const text = `\ufeff${HOMES["pyproject.toml"].replaceAll("\n", "\r\n")}`;
    const beside = { "setup.cfg": HOMES["setup.cfg"].replaceAll("\n", "\r\n") };
    expect(await moving("setup.cfg", "pyproject.toml", { text, beside })).toEqual([]);
  });

  it.each([
    ["behind other settings", { beside: { "tox.ini": "[pytest]\naddopts = --co\n" } }],
    ["behind an empty section", { beside: { "pyproject.toml": "[tool.pytest.ini_options]\n" } }],
    ["past a file that is fenced off", { beside: { "tox.ini": "" }, protect: ["tox.ini"] }],
    ["past a link", { beside: { "tox.ini": { link: "shared.ini" } } }],
    ["from the file that the test command names", { test: "pytest -c pytest.ini" }],
    ["from the file that tox names", { beside: { "tox.ini": "[testenv]\ncommands = pytest -c pytest.ini\n" } }],
  ])("may not move %s", async (_, options) => {
    expect(await moving("pytest.ini", "setup.cfg", options)).toEqual(["setup.cfg"]);
  });

  it("may not move into a section that pytest does not read", async () => {
    const files = { "pyproject.toml": HOMES["pyproject.toml"] };
    const texts = { "pyproject.toml": PROJECT, "tox.ini": ini("tool:pytest") };
    expect(await runChangersAmong(files, texts)).toEqual(["pyproject.toml"]);
  });

  it("may not move to another folder", async () => {
    expect(await moving("pytest.ini", "docs/pytest.toml", { text: HOMES["pytest.toml"] })).toEqual([
      "docs/pytest.toml",
    ]);
  });

  it.each([
    ["docs/pytest.ini", {}],
    ["tests/fixtures/pytest.ini", {}],
    ["tox.ini", { "pyproject.toml": '[tool.pytest]\naddopts = ["--co"]' }],
  ])("may not be renamed to %s, where they lose their effect", async (path, beside) => {
    const files = { "pytest.ini": HOMES["pytest.ini"], ...beside };
    expect((await judge({ files, changes: [{ path, from: "pytest.ini" }] })).rules).toEqual([
      `unplanned-action ${path}`,
    ]);
  });

  it("may go to another folder with their tests", async () => {
    const files = { "pytest.ini": HOMES["pytest.ini"], "tests/test_a.py": "def test_a(): pass\n" };
    const changes = Object.keys(files).map((from) => ({ from, path: `python/${from}` }));
    expect((await judge({ files, changes })).rules).toEqual([]);
  });

  it.each(["pytest --confcutdir=.", "pytest && python -c 'import a'"])("may move under %j", async (test) => {
    expect(await moving("pytest.ini", "setup.cfg", { test })).toEqual([]);
  });

  it("are compared across the mending of another section", async () => {
    const files = { "pyproject.toml": `[project]\nname = a\n${HOMES["pyproject.toml"]}` };
    const mended = PROJECT + HOMES["pyproject.toml"];
    expect(await runChangersAmong(files, { "pyproject.toml": mended })).toEqual([]);
    expect(await runChangersAmong(files, { "pyproject.toml": mended.replace("not ", "") })).toEqual(["pyproject.toml"]);
  });

  it("are read under a header with a comment, and not from a new template", async () => {
    expect(await runChangersAmong({}, { "tox.ini": "[pytest]  # see [1]\naddopts = --co\n" })).toEqual(["tox.ini"]);
    expect(await runChangersAmong({}, { "template/pyproject.toml": "{% if a %}\n" })).toEqual([]);
  });

  it("may not be hidden by a new file, which is harmless where there are none", async () => {
    const texts = { "pytest.ini": "[pytest]\nmarkers = slow\n" };
    expect(await runChangersAmong({ "setup.cfg": HOMES["setup.cfg"] }, texts)).toEqual(["pytest.ini"]);
    expect(await runChangersAmong({ "pyproject.toml": PROJECT }, texts)).toEqual([]);
  });

  it.each([
    ["a dotted key", '[tool]\npytest.ini_options.addopts = "--co"'],
    ["an indented header", '  [tool . "pytest"]\n  addopts = ["--co"]'],
    ["the older table beside the newer", '[tool.pytest]\nmarkers = ["a"]\n[tool.pytest.ini_options]\naddopts = "--co"'],
    ["text that is not TOML", "["],
  ])("cannot slip in as %s", async (_, text) => {
    const texts = { "pyproject.toml": PROJECT + text };
    expect(await runChangersAmong({ "pyproject.toml": PROJECT }, texts)).toEqual(["pyproject.toml"]);
  });

  it("tell one pattern with a space from two patterns", async () => {
    const files = { "pytest.ini": "[pytest]\npython_files = a_*.py b_*.py\n" };
    const texts = { "pytest.ini": null, "pytest.toml": '[pytest]\npython_files = ["a_*.py b_*.py"]\n' };
    expect(await runChangersAmong(files, texts)).toEqual(["pytest.toml"]);
  });

  it("may be set up in a project that ran no tests", async () => {
    expect(
      await runChangersAmong({ "a.py": "" }, { "pytest.ini": HOMES["pytest.ini"] }, { passes: undefined }),
    ).toEqual([]);
  });
});

describe("tox's settings", () => {
  const INI = lines(
    "[tox]",
    "envlist = py3{12,13}, docs",
    "[testenv]",
    "commands =",
    "    pytest --basetemp={envtmpdir} \\",
    "        {posargs:tests unit}  # all by default",
    "    coverage report {posargs}",
    "[testenv:docs]",
    "commands = sphinx-build docs",
  );
  const COMMANDS =
    '["pytest", "--basetemp={env_tmp_dir}", { replace = "posargs", default = ["tests", "unit"] }],' +
    '["coverage", "report", { replace = "posargs", extend = true }]';
  const toml = (prefix) => lines('env_list = ["3.13"]', `[${prefix}env_run_base]`, `commands = [${COMMANDS}]`);
  const NATIVE = `[tool.tox]\n${toml("tool.tox.")}`;
  const movingTo = (path, text, rest = null) => runChangersAmong({ "tox.ini": INI }, { "tox.ini": rest, [path]: text });

  it.each([
    ["pyproject.toml", NATIVE],
    ["pyproject.toml", `${NATIVE}[tool.tox.env.test-min]\ncommands = [["uv", "pip", "install", "a==1"], ${COMMANDS}]`],
    ["pyproject.toml", `[tool.tox]\nlegacy_tox_ini = '''\n${INI.replace(/^/gm, "  ")}'''`],
    ["tox.toml", toml("")],
    ["setup.cfg", INI.replace("[tox]", "[tox:tox]")],
  ])("may move to %s", async (path, text) => {
    expect(await movingTo(path, text)).toEqual([]);
  });

  it.each([
    ["other arguments", NATIVE.replace('"unit"', '"easy"')],
    ["a command whose failure is ignored", NATIVE.replace('["pytest"', '["-", "pytest"')],
    ["an outcome that is ignored", `${NATIVE}ignore_outcome = true`],
    ["an environment that runs something else", `${NATIVE}[tool.tox.env."3.13"]\ncommands = [["true"]]`],
    ["an environment that only installs", `${NATIVE}[tool.tox.env.py313]\ncommands = [["pip", "install", "a"]]`],
    ["other commands in the older form", NATIVE.replace("\n", '\nlegacy_tox_ini = "[testenv]\\ncommands = true"\n')],
    ["a list without tests", NATIVE.replace("3.13", "docs")],
  ])("may not move with %s", async (_, text) => {
    expect(await movingTo("pyproject.toml", text)).toEqual(["pyproject.toml"]);
  });

  it("may not swap the commands of two environments", async () => {
    const ini = (...commands) => `[testenv:test]\ncommands = ${commands.join("\n[testenv:test-smoke]\ncommands = ")}\n`;
    const files = { "tox.ini": ini("pytest", "pytest -k smoke") };
    expect(await runChangersAmong(files, { "tox.ini": ini("pytest -k smoke", "pytest") })).toEqual(["tox.ini"]);
  });

  it("may not move while a tox.ini stays, which tox reads first", async () => {
    expect(await movingTo("pyproject.toml", NATIVE, "[flake8]\n")).toEqual(["pyproject.toml", "tox.ini"]);
  });
});
