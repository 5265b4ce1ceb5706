import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Refusal } from "../../src/refusal.ts";
import { openSandbox } from "../../src/sandbox/sandbox.ts";
import { writeFiles } from "../support/files.ts";
import { makeWorld } from "./world.ts";

const WORKING = "#!/bin/sh\necho confined";
const PROGRAM = "#!/bin/sh";

/** A world on a given system, with stand-ins for that system's programs. */
function worldOn(platform: string, programs: Record<string, string> = { bwrap: WORKING }) {
  const actual = process.platform;
  Object.defineProperty(process, "platform", { value: platform });
  onTestFinished(() => void Object.defineProperty(process, "platform", { value: actual }));
  const world = makeWorld();
  const bin = join(world.root, "bin");
  writeFiles(bin, programs);
  async function open(extraEnv: NodeJS.ProcessEnv = {}) {
    const env = { HOME: world.home, ...extraEnv, PATH: `${bin}:${extraEnv.PATH ?? ""}` };
    const sandbox = await openSandbox({ ...world, env });
    return (network = false) => sandbox.wrap({ argv: ["npm", "test"], cwd: world.cwd, env }, { network });
  }
  return { ...world, bin, privateHome: join(world.stateDir, "home"), open };
}

const valuesOf = (flag: string, argv: string[]) => argv.filter((_, index) => argv[index - 1] === flag);

describe("opening refuses", () => {
  test.for([
    ["without bubblewrap", "linux", { dnf: PROGRAM }, "sudo dnf install bubblewrap"],
    [
      "when namespaces are restricted",
      "linux",
      { bwrap: `${PROGRAM}\necho setting up uid map >&2; exit 1` },
      "restrict",
    ],
    ["with the words of any other failure", "linux", { bwrap: `${PROGRAM}\necho no space >&2; exit 1` }, "no space"],
    ["a program that runs nothing", "linux", { bwrap: PROGRAM }, "it ran no command"],
    ["a program that confines nothing", "darwin", { "sandbox-exec": `${PROGRAM}\nshift 2; exec "$@"` }, "hid nothing"],
    ["on other systems", "win32", {}, "none for win32"],
  ])("%s", async ([, platform, programs, cause]) => {
    const error = await worldOn(platform, programs)
      .open()
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Refusal);
    expect(error.message).toContain(cause);
    expect(error.message).toContain('"sandbox: false" in planbound.yaml');
  });

  test("a bwrap that the project supplies", async () => {
    const { userRoot, open } = worldOn("linux", {});
    writeFiles(userRoot, { "bin/bwrap": WORKING });
    await expect(open({ PATH: `${userRoot}/bin` })).rejects.toThrow("bwrap is not on PATH");
  });
});

describe("bubblewrap's arguments", () => {
  test("make only the checkout and the private home writable, and share the network only when asked", async () => {
    const { bin, cwd, home, userRoot, gitObjects, privateHome, open } = worldOn("linux");
    const wrap = await open();
    const { argv } = wrap();
    expect(argv.slice(0, 4)).toEqual([`${bin}/bwrap`, "--unshare-all", "--cap-drop", "ALL"]);
    expect(argv.slice(-5)).toEqual(["--chdir", cwd, "--", "npm", "test"]);
    expect(valuesOf("--bind", argv).sort()).toEqual([cwd, privateHome]);
    expect(valuesOf("--ro-bind-try", argv).filter((path) => path.startsWith(userRoot))).toEqual([gitObjects]);
    expect(valuesOf("--remount-ro", argv)).toEqual(expect.arrayContaining(["/", home]));
    expect(argv).not.toContain("--share-net");
    expect(wrap(true).argv).toContain("--share-net");
  });

  test("cover a checkout that lies in a system folder", async () => {
    const { bin, home, cwd, gitObjects, stateDir } = worldOn("linux");
    const env = { HOME: home, PATH: bin };
    const sandbox = await openSandbox({ env, userRoot: "/usr/share", gitObjects, stateDir });
    const { argv } = sandbox.wrap({ argv: ["true"], cwd, env }, { network: false });
    expect(argv.join(" ")).toMatch(/--ro-bind-try \/usr \/usr .*--tmpfs \/usr\/share /);
  });

  test("show the toolchains in the home folder, and nothing around them", async () => {
    const { home, gitObjects, open } = worldOn("linux");
    const programs = [".nvm/v20/bin/node", ".cargo/bin/cargo", ".local/bin/pytest", "sdk/go/bin/go", "bin/make"];
    writeFiles(home, Object.fromEntries(programs.map((path) => [path, PROGRAM])));
    const PATH = ["/", home, ...programs.map((path) => join(home, path, ".."))].join(":");
    const visible = valuesOf("--ro-bind-try", (await open({ PATH, JAVA_HOME: home }))().argv);
    const expected = [".cargo/bin", ".local/bin", ".nvm", "bin", "sdk/go"].map((path) => join(home, path));
    expect(visible.filter((path) => path.startsWith(home) && path !== gitObjects).sort()).toEqual(expected);
    expect(visible).not.toContain("/");
  });

  test("show the programs that links on PATH lead to, and nothing around them", async () => {
    const { bin, home, gitObjects, open } = worldOn("linux");
    const programs = { cargo: ".cargo/bin/cargo", rustc: "elsewhere/bin/rustup", tool: "tools/bin/tool" };
    const others = { own: "project/own", data: "notes.txt", folder: "tools" };
    writeFiles(home, Object.fromEntries([...Object.values(programs), others.own].map((path) => [path, PROGRAM])));
    writeFiles(home, { "notes.txt": "" });
    for (const [name, path] of Object.entries({ ...programs, ...others }))
      symlinkSync(join(home, path), join(bin, name));
    const visible = valuesOf("--ro-bind-try", (await open())().argv);
    expect(visible.filter((path) => path.startsWith(home) && path !== gitObjects).sort()).toEqual(
      Object.values(programs).map((path) => join(home, path)),
    );
  });

  test("show a virtual environment and its Python, but not a link that only has its name", async () => {
    const { home, userRoot, open } = worldOn("linux");
    writeFiles(home, {
      "python/bin/python": PROGRAM,
      "project/venv/pyvenv.cfg": "",
      "project/venv/bin/x": "",
      ".ssh/id": "",
    });
    symlinkSync(join(home, "python/bin/python"), join(userRoot, "venv/bin/python"));
    symlinkSync(join(home, ".ssh"), join(userRoot, ".venv"));
    const visible = valuesOf("--ro-bind-try", (await open())().argv);
    expect(visible).toEqual(expect.arrayContaining([join(userRoot, "venv"), join(home, "python")]));
    expect(visible).not.toContain(join(home, ".ssh"));
  });
});

describe("the private home", () => {
  test("replaces the user's folders in the environment", async () => {
    const { home, privateHome, open } = worldOn("linux");
    const wrap = await open({ npm_config_cache: home, CARGO_HOME: home, GOFLAGS: "-race", GOPROXY: "direct" });
    expect(wrap().env).toMatchObject({ HOME: privateHome, TMPDIR: "/tmp", GOFLAGS: "-race -modcacherw" });
    expect(Object.values(wrap().env)).not.toContain(home);
    expect([wrap().env.GOPROXY, wrap(true).env.GOPROXY]).toEqual([
      `file://${home}/go/pkg/mod/cache/download`,
      "direct",
    ]);
  });

  test("links a cache's artifacts, copies its records, and catches up when opened again", async () => {
    const { home, privateHome, open } = worldOn("linux");
    writeFiles(home, {
      "project/api/pom.xml": "",
      ".m2/repository/a/a.jar": "",
      ".m2/repository/a/index.xml": "theirs",
    });
    await open();
    writeFiles(home, { ".m2/repository/a/b.jar": "" });
    await open();
    const folder = join(privateHome, ".m2/repository/a");
    expect(readlinkSync(join(folder, "b.jar"))).toBe(join(home, ".m2/repository/a/b.jar"));
    writeFiles(folder, { "index.xml": "mine" });
    expect(readFileSync(join(home, ".m2/repository/a/index.xml"), "utf8")).toBe("theirs");
  });

  test("forgets the settings that a command wrote", async () => {
    const { privateHome, open } = worldOn("linux");
    const wrap = await open();
    writeFiles(privateHome, { ".npmrc": "script-shell=true" });
    wrap();
    expect(existsSync(join(privateHome, ".npmrc"))).toBe(false);
  });

  test("is never written through a link that a command left", async () => {
    const { root, home, privateHome, open } = worldOn("linux");
    writeFiles(home, {
      "project/pom.xml": "",
      ".m2/repository/a.xml": "",
      ".npmrc": "a=1",
      ".cargo/config.toml": "a=1",
    });
    (await open())();
    const outside = join(root, "outside");
    mkdirSync(outside);
    for (const [path, target] of [
      [".m2", outside],
      [".cargo", outside],
      [".npmrc", `${outside}/file`],
    ]) {
      rmSync(join(privateHome, path), { recursive: true });
      symlinkSync(target, join(privateHome, path));
    }
    (await open())();
    expect(readdirSync(outside)).toEqual([]);
  });
});

test("the macOS profile hides the home folder before it shows what lies within", async () => {
  const { home, cwd, gitObjects, open } = worldOn("darwin", { "sandbox-exec": WORKING });
  const wrap = await open();
  const [, flag, profile, ...command] = wrap().argv;
  expect([flag, ...command]).toEqual(["-p", "npm", "test"]);
  const rules = [
    `(deny file-read-data (subpath "${home}"))`,
    `(allow file-read-data (subpath "${gitObjects}"))`,
    `(allow file-read-data file-write* (subpath "${cwd}")`,
  ];
  const found = profile.split("\n").flatMap((line) => rules.filter((rule) => line.startsWith(rule)));
  expect(found).toEqual(rules);
  expect([wrap(), wrap(true)].map(({ argv }) => argv[2].includes('(remote ip "*:*")'))).toEqual([false, true]);
});
