// Temporal's development server on loopback, a git remote, and clones with the built command in them.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const TEMPORAL = join(import.meta.dirname, "node_modules/.temporal/bin/temporal");
const MAIN = join(import.meta.dirname, "../../dist/bundle/cli/main.js");
const TOOLS = ["git", "sh", "cat", "sleep", "grep", "head", "mkdir", "rm", "touch"];

export async function until(look, timeoutMs = 60_000) {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await setTimeout(200)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`This did not come true in time: ${look}`);
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** `dynamicConfig` is the server's. Nothing in the cluster can find the agents or credentials of whoever starts it. */
export async function startCluster(files, dynamicConfig = {}) {
  const base = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "planbound-cluster-")));
  const [bin, remote, port] = [join(base, "bin"), join(base, "remote.git"), await freePort()];
  const address = `127.0.0.1:${port}`;
  fs.mkdirSync(bin);
  fs.symlinkSync(process.execPath, join(bin, "node"));
  for (const tool of TOOLS) fs.symlinkSync(execFileSync("which", [tool], { encoding: "utf8" }).trim(), join(bin, tool));

  const children = new Set();
  function start(command, args, options) {
    const child = spawn(command, args, options);
    const exited = once(child, "exit").finally(() => children.delete(running));
    const running = { child, exited, stop: (signal = "SIGKILL") => child.kill(signal) && exited };
    children.add(running);
    return running;
  }

  /** A machine of its own: a home, and a repository that `make` puts there. */
  function machine(make) {
    const home = fs.mkdtempSync(join(base, "home-"));
    const dir = join(home, "project");
    const env = { PATH: bin, HOME: home, SHARED: base, PLANBOUND_REMOTE: "origin" };
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    const git = (...args) =>
      execFileSync("git", [...identity, ...args], { cwd: dir, env, encoding: "utf8", stdio: "pipe" });
    function write(contents) {
      for (const [path, content] of Object.entries(contents)) {
        fs.mkdirSync(dirname(join(dir, path)), { recursive: true });
        const written = typeof content === "string" ? content : JSON.stringify(content);
        fs.writeFileSync(join(dir, path), written, { mode: written.startsWith("#!") ? 0o755 : 0o644 });
      }
    }
    const launch = (args, more) => start(process.execPath, [MAIN, ...args], { cwd: dir, env: { ...env, ...more } });
    async function planbound(args, more) {
      const { child, exited } = launch(args, more);
      const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), exited]);
      return { code, stdout, stderr, json: args.includes("--json") ? JSON.parse(stdout) : undefined };
    }
    /** Resolves once it polls. */
    async function work(args = [], more = {}) {
      const worker = launch(["worker", "--temporal", address, "--json", ...args], more);
      worker.log = "";
      worker.child.stderr.on("data", (chunk) => (worker.log += chunk));
      const [line] = await once(createInterface(worker.child.stdout), "line");
      assert.equal(JSON.parse(line).address, address, line);
      return worker;
    }
    fs.mkdirSync(dir);
    make({ git, write });
    return {
      home,
      dir,
      env,
      git,
      write,
      launch,
      planbound,
      work,
      read: (path) => fs.readFileSync(join(dir, path), "utf8"),
    };
  }

  machine(({ git, write }) => {
    git("init", "-qb", "main", "--bare", remote);
    git("init", "-qb", "main");
    write(files);
    git("add", "-A");
    git("commit", "-qm", "Start");
    git("push", "-q", remote, "main");
  });

  const serverEnv = { HOME: base, TEMPORAL_VERSION_CHECK_DISABLED: "1" };
  const temporal = (...args) =>
    execFileSync(TEMPORAL, [...args, "--address", address], {
      env: serverEnv,
      encoding: "utf8",
      stdio: "pipe",
      maxBuffer: Infinity,
    });
  let server;
  async function startServer() {
    const settings = Object.entries(dynamicConfig).flatMap((pair) => ["--dynamic-config-value", pair.join("=")]);
    const place = ["--ip", "127.0.0.1", "--port", String(port), "--db-filename", join(base, "temporal.db")];
    const args = ["--disable-config-file", "server", "start-dev", "--headless", ...place, ...settings];
    server = start(TEMPORAL, args, { env: serverEnv, stdio: ["ignore", "pipe", "ignore"] });
    await once(server.child.stdout, "data");
    server.child.stdout.resume();
  }
  await startServer();

  return {
    ...{ base, address, remote, temporal, startServer },
    killServer: () => server.stop(),
    clone: () => machine(({ git }) => git("clone", "-q", `file://${remote}`, ".")),
    async close() {
      await Promise.all(Array.from(children, ({ stop }) => stop()));
      fs.rmSync(base, { recursive: true, force: true, maxRetries: 10 });
    },
  };
}
