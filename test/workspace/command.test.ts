import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { separateCredentials } from "../../src/process/credentials.ts";
import { runCommand } from "../../src/workspace/command.ts";
import { environmentFor } from "../../src/workspace/environment.ts";
import { ROOT } from "../support/cli.ts";
import { tempFolder, writeFiles } from "../support/files.ts";
import { NEVER_ABORTED, stubEnv } from "../support/repos.ts";

const run = (command, timeoutMs = 30_000, signal = NEVER_ABORTED) =>
  runCommand(command, { cwd: tempFolder(), timeoutMs, env: separateCredentials(process.env).harmless }, signal);

/** A command that holds a connection to the test for as long as it lives, and makes a file once it has. */
async function lingerer() {
  const socket = join(tempFolder(), "socket");
  const server = createServer().listen(socket);
  await once(server, "listening");
  const started = once(server, "connection").then(([connection]) => connection.resume());
  onTestFinished(() => {
    server.close();
    started.then((connection) => connection.destroy());
  });
  const script = `net.connect("${socket}", () => fs.writeFileSync("ready", ""))`;
  return {
    command: `"${process.execPath}" -e '${script}'`,
    started,
    ended: started.then((connection) => once(connection, "close")).then(() => "ended"),
  };
}

describe("a command", () => {
  it("gives its exit status and both streams in order, and reads no input", async () => {
    expect(await run("echo 1; echo 2 >&2; cat; echo 3; exit 7")).toEqual({ exitCode: 7, output: "1\n2\n3\n" });
  });

  it("fails when a signal ends it", async () => {
    expect(await run("kill -TERM $$")).toEqual({ exitCode: 143, output: "" });
  });

  it("fails when it does not exist", async () => {
    expect((await run("./no-such-program")).exitCode).toBe(127);
  });

  it("has no exit status once its deadline passes", async () => {
    expect(await run("trap '' TERM; sleep 60", 50)).toEqual({ exitCode: null, output: "" });
  });

  it("is not cut short by a deadline too far off for a timer", async () => {
    expect(await run("sleep 0.05", 2 ** 32)).toEqual({ exitCode: 0, output: "" });
  });

  it("ends with its children on abort", async () => {
    const [child, controller] = [await lingerer(), new AbortController()];
    child.started.then(() => controller.abort(new Error("Stop")));
    await expect(run(`${child.command} & wait`, 30_000, controller.signal)).rejects.toThrow("Stop");
    expect(await child.ended).toBe("ended");
  });

  it("does not start after an abort", async () => {
    const dir = tempFolder();
    await expect(
      runCommand("touch x", { cwd: dir, timeoutMs: 30_000, env: {} }, AbortSignal.abort(new Error("Stop"))),
    ).rejects.toThrow("Stop");
    expect(fs.readdirSync(dir)).toEqual([]);
  });

  it("does not wait for a background child, and ends it", async () => {
    const child = await lingerer();
    const result = await run(`${child.command} & until test -f ready; do sleep 0.02; done; echo done`);
    expect(result).toEqual({ exitCode: 0, output: "done\n" });
    expect(await child.ended).toBe("ended");
  });

  it("ends when Planbound is killed, even after signalling its own group", async () => {
    const child = await lingerer();
    const command = `trap '' TERM; kill 0; ${child.command} & wait`;
    const script = `const { runCommand } = await import(process.argv[1]);
      await runCommand(process.argv[2], { cwd: ".", timeoutMs: 60000, env: process.env }, new AbortController().signal);`;
    const module = join(ROOT, "dist/workspace/command.js");
    const parent = spawn(process.execPath, ["--input-type=module", "-e", script, module, command], {
      cwd: tempFolder(),
    });
    await child.started;
    parent.kill("SIGKILL");
    expect(await child.ended).toBe("ended");
  });

  it("keeps the start and the end of a huge output, and counts the rest", async () => {
    const { output } = await run("echo first; head -c 50000000 /dev/zero | tr '\\0' x; echo last");
    const [head, dropped, tail] = output.split(/\n\[(\d+) characters left out\]\n/);
    expect([head.slice(0, 7), tail.slice(-6)]).toEqual(["first\nx", "xlast\n"]);
    expect(head.length + Number(dropped) + tail.length).toBe(50_000_011);
    expect(output.length).toBeLessThan(17_000_000);
  });
});

describe("a command's environment", () => {
  const passedOn = async (variables) => {
    stubEnv(variables);
    const { output } = await run("env");
    return Object.keys(variables).filter((name) => `\n${output}`.includes(`\n${name}=`));
  };
  const named = (names) => Object.fromEntries(names.split(/\s+/).map((name) => [name, "made-up"]));

  it("holds no credentials, by name or by value", async () => {
    const names = `ANTHROPIC_API_KEY GITHUB_TOKEN AWS_SECRET_ACCESS_KEY PGPASSWORD MYSQL_PWD SSH_AUTH_SOCK GH_PAT
      GPG_PASSPHRASE GIT_ASKPASS CI_JOB_JWT SLACK_WEBHOOK_URL npm_config__auth GIT_CONFIG_VALUE_0 GIT_CONFIG_PARAMETERS`;
    const values = { DATABASE_URL: "postgres://user:made-up@localhost/db", HARMLESS: `ghp_${"a1B2c3D4e".repeat(4)}` };
    expect(await passedOn({ ...named(names), ...values })).toEqual([]);
  });

  it("holds nothing that describes the launcher or aims git", async () => {
    expect(await passedOn(named("npm_package_name INIT_CWD NODE_TEST_CONTEXT GIT_DIR GIT_INDEX_FILE"))).toEqual([]);
  });

  it("keeps ordinary variables with similar names", async () => {
    const variables = named("KEYBOARD TOKENIZERS_PARALLELISM GIT_AUTHOR_NAME GOPATH COMPASS");
    expect(await passedOn(variables)).toEqual(Object.keys(variables));
  });

  it("sets CI, and puts the checkout's tools and Python sources first", () => {
    const dir = tempFolder();
    writeFiles(dir, { "pyproject.toml": "" });
    stubEnv({ CI: "", PATH: "/bin", PYTHONPATH: "/lib" });
    expect(environmentFor(dir, process.env)).toMatchObject({
      CI: "true",
      PATH: `${dir}/node_modules/.bin:/bin`,
      PYTHONPATH: `${dir}/src:${dir}:/lib`,
    });
  });
});
