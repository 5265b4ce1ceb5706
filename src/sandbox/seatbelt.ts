import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Backend } from "./types.ts";

const OTHER_PEOPLES_FILES = ["/Users", "/Volumes", "/private/tmp"];

const subpath = (path: string) => `(subpath "${path.replace(/["\\]/g, "\\$&")}")`;

/** The sandbox of macOS. This profile has never been run on a Mac. */
export const seatbelt: Backend = {
  program: "sandbox-exec",

  adviseInstalling: () => "It comes with macOS: add /usr/bin to PATH.",

  diagnose: (output) => (/sandbox_apply/.test(output) ? "macOS allows no sandbox inside another." : undefined),

  confine({ program, view, home, stateDir }, { argv, cwd, env }, network) {
    const tmp = join(stateDir, "tmp");
    rmSync(tmp, { recursive: true, force: true });
    mkdirSync(tmp);
    const writable = [realpathSync(cwd), home, tmp].map(subpath).join(" ");
    // The last rule that matches decides, so the deepest path comes last.
    const reading = [
      ...view.visible.map((path) => ({ path, verdict: "allow" })),
      ...[...OTHER_PEOPLES_FILES, ...view.hidden, stateDir].map((path) => ({ path, verdict: "deny" })),
    ].sort((a, b) => a.path.length - b.path.length);
    const profile = [
      "(version 1)",
      "(allow default)",
      "(deny file-write* network* appleevent-send lsopen job-creation)",
      ...reading.map(({ path, verdict }) => `(${verdict} file-read-data ${subpath(path)})`),
      `(allow file-read-data file-write* ${writable} (literal "/dev/null") (subpath "/dev/fd"))`,
      `(allow network* ${writable})`,
      '(allow network-bind network-inbound (local ip "localhost:*"))',
      network
        ? '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))'
        : '(allow network-outbound (remote ip "localhost:*"))',
    ];
    // Java ignores HOME and TMPDIR, and there are no mounts here to mislead it with.
    const javaOptions = `${env.JAVA_TOOL_OPTIONS ?? ""} -Duser.home="${home}" -Djava.io.tmpdir="${tmp}"`;
    return {
      argv: [program, "-p", profile.join("\n"), ...argv],
      env: { ...env, TMPDIR: tmp, JAVA_TOOL_OPTIONS: javaOptions.trim() },
    };
  },
};
