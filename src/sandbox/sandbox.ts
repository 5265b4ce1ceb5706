import { execFile } from "node:child_process";
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../process/paths.ts";
import { Refusal } from "../refusal.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { PrivateHome } from "./home.ts";
import { seatbelt } from "./seatbelt.ts";
import { toolchainsOf } from "./toolchains.ts";
import type { Backend, Enclosure, Launch, Wrapped } from "./types.ts";
import { describeUser } from "./user.ts";
import { viewFor } from "./view.ts";

export interface Sandbox {
  /** What to spawn instead of `launch`. Commands share a private home, so run one at a time. */
  wrap(launch: Launch, options: { network: boolean }): Wrapped;
}

export interface Place {
  /** The user's environment. It is read only to find tools and their settings. */
  readonly env: NodeJS.ProcessEnv;
  /** The user's own checkout, which is hidden. */
  readonly userRoot: string;
  /** The user's git objects, which the scratch checkout borrows. */
  readonly gitObjects: string;
  /** Keeps the caches of one scratch checkout. It may be deleted whenever no sandbox is open on it. */
  readonly stateDir: string;
}

const BACKENDS: Partial<Record<NodeJS.Platform, Backend>> = { linux: bubblewrap, darwin: seatbelt };

const PROBE = 'if (: <"$1") 2>/dev/null; then echo "it hid nothing" >&2; else echo confined; fi';
const PROBE_TIMEOUT_MS = 20_000;

const refuse = (...lines: (string | undefined)[]) =>
  new Refusal(
    [...lines, 'To run commands without a sandbox, set "sandbox: false" in planbound.yaml.'].filter(Boolean).join("\n"),
  );

/** Resolves to what went wrong, unless a command both started and failed to read a file outside. */
function probe(backend: Backend, enclosure: Enclosure): Promise<string | undefined> {
  const outside = join(enclosure.stateDir, "outside");
  writeFileSync(outside, "");
  const launch = { argv: ["/bin/sh", "-c", PROBE, "sh", outside], cwd: enclosure.home, env: {} };
  const { argv, env } = backend.confine(enclosure, launch, false);
  return new Promise((resolve) => {
    execFile(enclosure.program, argv.slice(1), { env, timeout: PROBE_TIMEOUT_MS }, (error, stdout, stderr) => {
      resolve(!error && stdout === "confined\n" ? undefined : stderr.trim() || "it ran no command");
    });
  });
}

/** Throws a `Refusal` unless this system's sandbox is there and works. */
export async function openSandbox(place: Place): Promise<Sandbox> {
  const backend = BACKENDS[process.platform];
  if (!backend) throw refuse(`Commands need a sandbox, and there is none for ${process.platform}.`);
  const user = describeUser(place.env, place.userRoot);
  const program = findProgram(backend.program, user.path);
  if (!program) {
    throw refuse(
      `Commands need a sandbox, and ${backend.program} is not on PATH.`,
      backend.adviseInstalling(user.path),
    );
  }

  mkdirSync(join(place.stateDir, "home"), { recursive: true, mode: 0o700 });
  const stateDir = realpathSync(place.stateDir);
  const homeDir = join(stateDir, "home");
  const toolchains = toolchainsOf(user, homeDir);
  const enclosure = { program, view: viewFor(user, place.gitObjects, toolchains), home: homeDir, stateDir };
  const failure = await probe(backend, enclosure);
  if (failure)
    throw refuse(`Commands need a sandbox, and ${program} does not work: ${failure}`, backend.diagnose(failure));

  const home = new PrivateHome(homeDir, toolchains);
  home.borrow();
  return {
    wrap(launch, { network }) {
      home.writeSettings();
      return backend.confine(enclosure, { ...launch, env: home.redirect(launch.env, network) }, network);
    },
  };
}
