import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { describe, test, vi } from "vitest";
import { supervise } from "../../src/process/supervise.ts";
import { writeFiles } from "../support/files.ts";
import { emptyPlace, isRunning } from "../support/mock-place.ts";

const BUILT = new URL("../../dist/process/supervise.js", import.meta.url);
const job = (script: string, more = {}) => ({ argv: ["/bin/sh", "-c", script], cwd: "/", env: {}, ...more });

/** Starts one child in its own group and one in a new session, both deaf to SIGTERM, and prints all three pids. */
const brood = (then: string) => ({
  argv: [
    process.execPath,
    "-e",
    `const start = (detached) => child_process.spawn("/bin/sh", ["-c", "trap '' TERM; echo; exec sleep 60"], { detached });
     const children = [start(false), start(true)];
     Promise.all(children.map(({ stdout }) => events.once(stdout, "data"))).then(() => {
       console.log(JSON.stringify([process.pid, ...children.map(({ pid }) => pid)]));
       ${then}
     });`,
  ],
  cwd: "/",
  env: {},
});

describe.concurrent("a supervised program", () => {
  test("gets its input, folder and environment, and reports its output and status", async ({ expect }) => {
    let heard = "";
    const more = { input: "é✓", env: { WORD: "word" }, onStderr: (chunk) => (heard += chunk) };
    const exit = await supervise(job('cat; echo "$PWD $WORD $HOME" >&2; exit 3', more));
    expect(exit).toEqual({ exitCode: 3, stdout: "é✓", stderr: "/ word \n", isStdoutWhole: true });
    expect(heard).toBe(exit.stderr);
  });

  test("may ignore its input, and die of a signal", async ({ expect }) => {
    expect((await supervise(job("kill -s KILL $$", { input: "x".repeat(5e6) }))).exitCode).toBe(137);
  });

  test("loses the middle of a long output", async ({ expect }) => {
    const exit = await supervise(job("printf 0123456789", { keptCharacters: 4 }));
    expect(exit).toMatchObject({ stdout: "01\n[6 characters left out]\n89", isStdoutWhole: false });
  });

  test("does not start if it is missing or already aborted", async ({ expect }) => {
    await expect(supervise({ ...job(""), argv: ["/no/such/program"] })).rejects.toThrow("ENOENT");
    await expect(supervise(job("", { signal: AbortSignal.abort(new Error("Too late.")) }))).rejects.toThrow(
      "Too late.",
    );
  });

  test("does not start if it cannot be executed, which is not the same as exiting 127", async ({
    expect,
    onTestFinished,
  }) => {
    const { root, remove } = emptyPlace();
    onTestFinished(remove);
    writeFiles(root, { plain: "", orphan: { executable: "#!/no/such/interpreter\n" } });
    await expect(supervise({ ...job(""), argv: [`${root}/plain`] })).rejects.toThrow(`spawn ${root}/plain EACCES`);
    await expect(supervise({ ...job(""), argv: [`${root}/orphan`] })).rejects.toThrow(`spawn ${root}/orphan E`);
    expect((await supervise(job("exec /no/such/program"))).exitCode).toBe(127);
  });

  test("takes a background child that holds its output with it", async ({ expect }) => {
    const { stdout } = await supervise(job("sleep 60 & echo $!"));
    expect(stdout).toMatch(/^\d+\n$/);
    expect(isRunning(Number(stdout))).toBe(false);
  });

  test("takes other groups with it when it exits", async ({ expect }) => {
    const { exitCode, stdout } = await supervise(brood("setTimeout(process.exit, 1000)"));
    expect([exitCode, ...JSON.parse(stdout).map(isRunning)]).toEqual([0, false, false, false]);
  });

  test("may tidy up when aborted", async ({ expect }) => {
    const controller = new AbortController();
    const more = { signal: controller.signal, onStdout: () => controller.abort() };
    const exit = await supervise(job("trap 'echo tidied; exit' TERM; echo ready; while :; do :; done", more));
    expect(exit).toMatchObject({ exitCode: null, stdout: "ready\ntidied\n" });
  });

  test("is killed with all of its descendants after the grace", async ({ expect }) => {
    const controller = new AbortController();
    const more = { signal: controller.signal, onStdout: () => controller.abort(), graceMs: 50 };
    const { stdout } = await supervise({ ...brood(""), ...more });
    expect(JSON.parse(stdout).map(isRunning)).toEqual([false, false, false]);
  });

  test("ends with all of its descendants when its supervisor is killed", async ({ expect }) => {
    const script = `const { supervise } = await import("${BUILT}");
      await supervise({ ...${JSON.stringify(brood(""))}, onStdout: console.log });`;
    const supervisor = spawn(process.execPath, ["--input-type=module", "-e", script], { env: {} });
    const pids = JSON.parse(await once(supervisor.stdout, "data"));
    expect(pids.map(isRunning)).toEqual([true, true, true]);
    supervisor.kill("SIGKILL");
    await vi.waitFor(() => expect(pids.map(isRunning)).toEqual([false, false, false]), 20_000);
  });
});

const DETACH = `const child = child_process.spawn("sleep", ["60"], { detached: true, stdio: "ignore" });
  child.unref();
  console.log(child.pid);`;

describe.runIf(process.platform === "linux").concurrent.each([
  ["setsid", "setsid sh -c 'sleep 60 >/dev/null 2>&1 & echo $!'"],
  ["a detached spawn", `'${process.execPath}' -e '${DETACH}'`],
])("a daemon made by %s", (_, daemon) => {
  // The pid is printed only once the daemon has lost its parent.
  const lasting = job(`echo $(${daemon}); exec sleep 60`);
  const supervising = (given) => [
    "--input-type=module",
    "-e",
    `const { supervise } = await import("${BUILT}");
     await supervise({ ...${JSON.stringify(given)}, onStdout: console.log });`,
  ];
  const pidIn = (output) => Number(/^\d+/.exec(String(output))[0]);

  test("ends when its job exits", async ({ expect }) => {
    expect(isRunning(pidIn((await supervise(job(daemon))).stdout))).toBe(false);
  });

  test("outlasts another job, and ends when its own is aborted", async ({ expect }) => {
    const controller = new AbortController();
    let pid: number;
    const exit = supervise({ ...lasting, signal: controller.signal, onStdout: (text) => (pid = pidIn(text)) });
    await supervise(job("sleep 0.2"));
    await vi.waitUntil(() => pid, 20_000);
    await supervise(job(daemon));
    expect(isRunning(pid)).toBe(true);
    controller.abort();
    await exit;
    expect(isRunning(pid)).toBe(false);
  });

  test("ends when its supervisor is killed", async ({ expect }) => {
    const supervisor = spawn(process.execPath, supervising(lasting), { env: {} });
    const pid = pidIn(await once(supervisor.stdout, "data"));
    expect(isRunning(pid)).toBe(true);
    supervisor.kill("SIGKILL");
    await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 20_000);
  });

  test("ends when its supervisor is killed in the very act of starting the job", async ({ expect }) => {
    const script = `const { spawn } = child_process;
      child_process.spawn = (program, args, options) => {
        if (args.includes("planbound-watchdog")) return spawn(program, args, options);
        spawn(program, args, { ...options, stdio: ["ignore", "inherit", "ignore"] });
        child_process.execSync("read _", { stdio: "inherit" });
      };
      (await import("node:module")).syncBuiltinESMExports();
      ${supervising(lasting).at(-1)}`;
    const supervisor = spawn(process.execPath, ["--input-type=module", "-e", script], { env: {} });
    const pid = pidIn(await once(supervisor.stdout, "data"));
    supervisor.kill("SIGKILL");
    supervisor.stdin.end();
    await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 20_000);
  });

  test("ends under a finite hard limit", async ({ expect }) => {
    const argv = ["-c", 'ulimit -m 4194304; exec "$@"', "sh", process.execPath, ...supervising(job(daemon))];
    const { stdout } = spawnSync("/bin/sh", argv, { env: {} });
    expect(isRunning(pidIn(stdout))).toBe(false);
  });
});

test("under a hard limit too low for a tag, descendants are found by their parents", ({ expect }) => {
  const script = `const { supervise } = await import("${BUILT}");
    console.log((await supervise(${JSON.stringify(brood("setTimeout(process.exit, 1000)"))})).stdout);`;
  const argv = ["-c", 'ulimit -m 1000; exec "$@"', "sh", process.execPath, "--input-type=module", "-e", script];
  const { stdout } = spawnSync("/bin/sh", argv, { env: {}, encoding: "utf8" });
  expect(JSON.parse(stdout).map(isRunning)).toEqual([false, false, false]);
});
