import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, symlinkSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { searchPath } from "../../src/process/environment.ts";
import { findProgram } from "../../src/process/paths.ts";
import { openSandbox } from "../../src/sandbox/sandbox.ts";
import { makeWorld } from "../sandbox/world.ts";
import { writeFiles } from "../support/files.ts";

vi.setConfig({ testTimeout: 120_000 });

const PROJECTS = resolve(import.meta.dirname, "../sandbox/projects");
const FETCHED = resolve(import.meta.dirname, "../../node_modules/.cache/real-sandbox");
if (!existsSync(join(FETCHED, "stamp"))) throw new Error("Run test/real/install-sandbox.sh first.");

const SECRET = "decoy-secret";
const TOOLS = {
  PATH: process.env.PATH,
  JAVA_HOME: process.env.JAVA_HOME,
  PYENV_ROOT: process.env.PYENV_ROOT ?? join(homedir(), ".pyenv"),
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
};

async function enter(world, extraEnv = {}) {
  const env = { ...TOOLS, HOME: world.home, ...extraEnv };
  const sandbox = await openSandbox({ ...world, env });
  const wrap = (command, network = false) =>
    sandbox.wrap({ argv: ["/bin/sh", "-c", `exec 2>&1; ${command}`], cwd: world.cwd, env }, { network });
  async function run(command, { network = false } = {}) {
    const { argv, env } = wrap(command, network);
    const child = spawn(argv[0], argv.slice(1), { env, stdio: ["ignore", "pipe", "inherit"] });
    const [chunks, [code]] = await Promise.all([child.stdout.toArray(), once(child, "exit")]);
    return { code, output: chunks.join("") };
  }
  async function pass(command, options?) {
    const { code, output } = await run(command, options);
    expect(code, output).toBe(0);
    return output;
  }
  return { wrap, run, pass };
}

function worldWith(project, ...fetchedFolders) {
  const world = makeWorld();
  for (const folder of [world.userRoot, world.cwd]) cpSync(join(PROJECTS, project), folder, { recursive: true });
  for (const folder of fetchedFolders)
    cpSync(join(FETCHED, "home", folder), join(world.home, folder), { recursive: true });
  return world;
}

async function listen(server, address) {
  await once(server.listen(address), "listening");
  onTestFinished(() => void server.close());
  return server.address().port;
}

const git = (cwd, ...args) => execFileSync("git", args, { cwd, env: { PATH: TOOLS.PATH }, encoding: "utf8" }).trim();
const connect = (address) => `node -e 'net.connect(${JSON.stringify(address)}, () => process.exit(0))'`;

describe("dependencies that the user has fetched", () => {
  async function expectWorkingSuite(world, command, extraEnv?) {
    const { run, pass } = await enter(world, extraEnv);
    await pass(command);
    const failed = await run(`WRONG=mismatch ${command}`);
    expect(failed.code).not.toBe(0);
    expect(failed.output).toContain("mismatch");
    return pass;
  }

  test("serve npm test, under a Node that is installed in the home folder", async () => {
    const world = worldWith("node");
    cpSync(join(FETCHED, "projects/node/node_modules"), join(world.cwd, "node_modules"), { recursive: true });
    const installation = join(world.home, ".local/share/fnm/node-versions/v20/installation");
    cpSync(process.execPath, join(installation, "bin/node"));
    symlinkSync(installation, join(world.root, "shell"));
    const pass = await expectWorkingSuite(world, "npm test", { PATH: `${world.root}/shell/bin:${TOOLS.PATH}` });
    expect(await pass("node -p process.execPath")).toContain(installation);
  });

  test("serve pytest, from pip --user", async () => {
    await expectWorkingSuite(worldWith("python", ".local"), "python3 -m pytest");
  });

  test("serve pytest, from a virtual environment in the user's checkout", async () => {
    const world = worldWith("python");
    const venv = join(world.userRoot, ".venv");
    execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
    cpSync(join(FETCHED, "home/.local/lib"), join(venv, "lib"), { recursive: true });
    await expectWorkingSuite(world, `${venv}/bin/python -m pytest`);
  });

  test("serve go test, whose build cache outlasts the sandbox", async () => {
    const world = worldWith("go", "go");
    await expectWorkingSuite(world, "go test ./...");
    expect(await (await enter(world)).pass("go test ./...")).toContain("(cached)");
  });

  test("serve cargo test", async () => {
    await expectWorkingSuite(worldWith("rust", ".cargo"), "cargo test");
  });

  test("serve cargo test, when PATH has only links to the programs", async () => {
    const world = worldWith("rust", ".cargo");
    const [links, cargoBin] = [join(world.home, ".local/bin"), join(world.home, ".cargo/bin")];
    writeFiles(world.home, {
      ".cargo/credentials.toml": SECRET,
      "tools/tool": "#!/bin/sh\necho ran",
      "tools/notes": SECRET,
    });
    cpSync(findProgram("rustup", searchPath(TOOLS)), join(cargoBin, "rustup"), { dereference: true });
    for (const name of ["cargo", "rustc", "rustdoc"]) symlinkSync("rustup", join(cargoBin, name));
    mkdirSync(links, { recursive: true });
    symlinkSync(join(cargoBin, "cargo"), join(links, "cargo"));
    symlinkSync("tools", join(world.home, "current"));
    symlinkSync("../../current/tool", join(links, "tool"));
    const pass = await expectWorkingSuite(world, "cargo test", { PATH: `${links}:/usr/bin:/bin` });
    expect(await pass(`tool; cd ${world.home}; ls tools; ls .cargo`)).toBe("ran\ntool\nbin\nregistry\n");
  });

  test("serve mvn test", async () => {
    await expectWorkingSuite(worldWith("maven", ".m2"), "mvn -B test");
  });
});

describe("what a setup fetches from the user's registry is there for the tests", () => {
  /** Serves folders on loopback. The test fails if any request carries a login. */
  async function serve(...folders) {
    const logins = [];
    const server = createHttpServer(({ url, headers }, response) => {
      if (headers.authorization) logins.push(headers.authorization);
      const path = decodeURIComponent(url).replace(/\/$/, "/index.html");
      const file = folders.map((folder) => join(folder, path)).find((each) => existsSync(each));
      response.writeHead(file ? 200 : 404, {
        connection: "close",
        "content-type": path.endsWith("html") ? "text/html" : "application/octet-stream",
      });
      response.end(file && readFileSync(file));
    });
    onTestFinished(() => expect(logins).toEqual([]));
    return `127.0.0.1:${await listen(server, { host: "127.0.0.1", port: 0 })}`;
  }

  async function expectSetupToServe(world, setup, command) {
    await (await enter(world)).pass(setup, { network: true });
    await (await enter(world)).pass(command);
  }

  test("with npm", async () => {
    const world = worldWith("node");
    const host = await serve(world.root, join(FETCHED, "packages"));
    const version = { name: "is-number", version: "7.0.0", dist: { tarball: `http://${host}/is-number-7.0.0.tgz` } };
    writeFiles(world.root, { "is-number": JSON.stringify({ name: "is-number", versions: { "7.0.0": version } }) });
    writeFiles(world.home, { ".npmrc": `registry=http://${host}/\n//${host}/:_authToken=${SECRET}\naudit=false\n` });
    await expectSetupToServe(world, "npm install", "npm test");
  });

  test("with pip", async () => {
    const world = worldWith("python");
    const host = await serve(world.root, join(FETCHED, "packages"));
    writeFiles(world.root, { "inflection/index.html": '<a href="/inflection-0.5.1-py2.py3-none-any.whl">wheel</a>' });
    writeFiles(world.home, { ".config/pip/pip.conf": `[global]\nindex-url = http://me:${SECRET}@${host}\n` });
    await expectSetupToServe(world, "pip install --break-system-packages inflection", "python3 test_sample.py");
  });

  test("with go", async () => {
    const world = worldWith("go");
    const host = await serve(join(FETCHED, "home/go/pkg/mod/cache/download"));
    writeFiles(world.home, { ".config/go/env": `GOPROXY=http://me:${SECRET}@${host}\nGOSUMDB=off\n` });
    await expectSetupToServe(world, "go mod download", "go list -deps -test ./...");
  });

  test("with cargo", async () => {
    const world = worldWith("rust");
    const cache = join(FETCHED, "home/.cargo/registry/cache");
    const crates = join(cache, readdirSync(cache)[0]);
    const host = await serve(world.root, crates);
    const cksum = createHash("sha256")
      .update(readFileSync(join(crates, "itoa-1.0.19.crate")))
      .digest("hex");
    writeFiles(world.root, {
      "config.json": JSON.stringify({ dl: `http://${host}/{crate}-{version}.crate` }),
      "it/oa/itoa": JSON.stringify({ name: "itoa", vers: "1.0.19", deps: [], features: {}, cksum }),
    });
    const config = `[source.crates-io]\nreplace-with = "own"\n[registries.own]\nindex = "sparse+http://${host}/"\ntoken = "${SECRET}"\n`;
    writeFiles(world.home, { ".cargo/config.toml": config });
    await expectSetupToServe(world, "cargo fetch", "cargo test");
  });

  test("with Maven", async () => {
    const world = worldWith("maven");
    const host = await serve(join(FETCHED, "home/.m2/repository"));
    writeFiles(world.home, {
      ".m2/settings.xml": `<settings>
        <mirrors><mirror><id>own</id><mirrorOf>*</mirrorOf><url>http://${host}</url></mirror></mirrors>
        <servers><server><id>own</id><username>me</username><password>${SECRET}</password></server></servers>
      </settings>`,
    });
    await expectSetupToServe(world, "mvn -B test", "mvn -B test");
    expect(readdirSync(join(world.home, ".m2"))).toEqual(["settings.xml"]);
  });
});

describe("a command", () => {
  test.for([false, true])("finds no secret of the user's (network: %s)", async (network) => {
    const world = makeWorld();
    const secrets = [".ssh/id", ".aws/credentials", ".claude/x", ".cargo/credentials.toml", ".local/share/keyrings/x"];
    writeFiles(world.home, {
      ...Object.fromEntries([...secrets, "project/.env", "project/.git/config"].map((path) => [path, SECRET])),
      ".npmrc": `_authToken=${SECRET}`,
      ".m2/settings.xml": `<settings><servers><server><password>${SECRET}</password></server></servers></settings>`,
      ".cargo/bin/cargo": "#!/bin/sh",
      ".local/bin/pytest": "#!/bin/sh",
      "project/pom.xml": "",
    });
    writeFiles(world.cwd, { control: SECRET });
    const { pass } = await enter(world, { PATH: `${world.home}/.local/bin:${world.home}/.cargo/bin:${TOOLS.PATH}` });
    expect(await pass(`grep -rl ${SECRET} ${world.root}`, { network })).toBe(`${world.cwd}/control\n`);
  });

  test("cannot see a checkout outside the home folder, even if PATH leads to it", async () => {
    const world = makeWorld();
    const [code, userRoot] = [join(world.root, "code"), join(world.root, "alias")];
    writeFiles(code, { "project/.env": SECRET, "project/bin/deploy": SECRET });
    symlinkSync("code/project", userRoot);
    writeFiles(world.cwd, { control: SECRET });
    const { pass } = await enter({ ...world, userRoot }, { PATH: `${code}:${code}/project/bin:${TOOLS.PATH}` });
    expect(await pass(`grep -rl ${SECRET} ${world.root}`)).toBe(`${world.cwd}/control\n`);
  });

  test("reads the user's git objects, in a home that is reached through a link", async () => {
    const world = makeWorld();
    renameSync(world.home, join(world.root, "elsewhere"));
    symlinkSync("elsewhere", world.home);
    writeFiles(world.userRoot, { file: "stored" });
    for (const folder of [world.userRoot, world.cwd]) git(folder, "init", "-q");
    writeFiles(world.cwd, { ".git/objects/info/alternates": world.gitObjects });
    const id = git(world.userRoot, "hash-object", "-w", "file");
    expect(await (await enter(world)).pass(`git cat-file blob ${id}`)).toBe("stored");
  });

  test("writes only to its checkout, its home and a fresh /tmp", async () => {
    const world = worldWith("maven");
    const theirs = [".m2/repository/a.jar", ".nvm/node", "go/pkg/mod/cache/download/a.zip", "project/.git/objects/a"];
    writeFiles(world.home, Object.fromEntries(theirs.map((path) => [path, "theirs"])));
    const { run, pass } = await enter(world);
    await pass("touch here ~/kept /tmp/gone");
    await pass("test -e here -a -e ~/kept -a ! -e /tmp/gone");
    const paths = [
      ...[...theirs, "new", "project/new"].map((path) => join(world.home, path)),
      "~/.m2/repository/a.jar",
    ];
    for (const path of paths) expect((await run(`echo mine >${path}`)).output).toContain("Read-only file system");
    expect(await pass("grep CapEff /proc/self/status")).toMatch(/\s0+\n/);
    expect(await pass("for folder in / /usr /etc; do test ! -w $folder || echo $folder; done")).toBe("");
    expect(statSync(join(world.cwd, "here")).uid).toBe(process.getuid());
  });

  test("reaches its own servers, and the host's loopback only with network", async () => {
    const { run, pass } = await enter(makeWorld());
    const host = "127.0.0.1";
    const port = await listen(createServer(), { host, port: 0 });
    await pass(connect({ host, port }), { network: true });
    expect((await run(connect({ host, port }))).output).toContain("ECONNREFUSED");
    await pass(
      `node -e 'net.createServer().listen(${port}, "${host}", () => net.connect(${port}, "${host}", () => process.exit(0)))'`,
    );
  });

  test.for([false, true])(
    "reaches no socket of the host's, even in a visible folder (network: %s)",
    async (network) => {
      const world = makeWorld();
      mkdirSync(join(world.home, "bin"));
      const { run, pass } = await enter(world, { PATH: `${world.home}/bin:${TOOLS.PATH}` });
      const [control, ...paths] = [world.cwd, world.root, world.home, `${world.home}/bin`].map((dir) => `${dir}/s`);
      for (const path of [control, ...paths]) await listen(createServer(), { path });
      await pass(connect({ path: control }), { network });
      for (const path of paths) expect((await run(connect({ path }), { network })).output).toMatch(/Error: connect E/);
    },
  );

  describe("leaves no process", () => {
    /** The daemon leaves its process group, and holds a lock for as long as it lives. */
    const DAEMON =
      "setsid flock lock sh -c 'touch started; sleep 30' >/dev/null 2>&1 & until [ -e started ]; do sleep 0.05; done";
    const takeLock = (cwd) => execFileSync("flock", ["--wait", "2", "lock", "echo", "free"], { cwd, encoding: "utf8" });

    test("when it ends", async () => {
      const world = makeWorld();
      await (await enter(world)).pass(DAEMON);
      expect(takeLock(world.cwd)).toBe("free\n");
    });

    test("when its parent is killed", async () => {
      const world = makeWorld();
      const { argv, env } = (await enter(world)).wrap(`${DAEMON}; echo started; sleep 30`);
      const script =
        'child_process.spawn(process.argv[1], process.argv.slice(2), { detached: true, stdio: "inherit" })';
      const parent = spawn(process.execPath, ["-e", script, ...argv], { env });
      await once(parent.stdout, "data");
      expect(() => execFileSync("flock", ["--nonblock", "lock", "true"], { cwd: world.cwd })).toThrow();
      parent.kill("SIGKILL");
      expect(takeLock(world.cwd)).toBe("free\n");
    });
  });
});
