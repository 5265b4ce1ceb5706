import { realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, isWithin } from "../process/paths.ts";
import { type Link, linksOnTheWayTo, realPathOf, statOf, textOf } from "./paths.ts";
import type { Backend, Enclosure } from "./types.ts";
import type { View } from "./view.ts";

interface Mount {
  readonly path: string;
  readonly kind: "visible" | "hidden" | "writable" | "fresh";
}

const INSTALL_COMMANDS = {
  "apt-get": "sudo apt-get install bubblewrap",
  dnf: "sudo dnf install bubblewrap",
  pacman: "sudo pacman -S bubblewrap",
  zypper: "sudo zypper install bubblewrap",
  apk: "sudo apk add bubblewrap",
};

// Root keeps its capabilities unless they are dropped, and with them could undo the mounts.
const ISOLATION = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"];

const mountHolding = (path: string, mounts: readonly Mount[]) => mounts.findLast((mount) => isWithin(path, mount.path));
const isFromHost = (mount: Mount | undefined) => mount?.kind === "visible" || mount?.kind === "writable";

/** Outermost first, since a mount covers whatever was mounted beneath it before. */
function planMounts({ visible, hidden }: View, writable: readonly string[]): Mount[] {
  const all = (kind: Mount["kind"], paths: readonly string[]) => paths.map((path) => ({ path, kind }));
  const wanted = [
    ...all("visible", visible),
    ...all("hidden", hidden),
    ...all("fresh", ["/tmp", "/var/tmp"]),
    ...all("writable", writable),
  ];
  const mounts: Mount[] = [];
  for (const mount of wanted.sort((a, b) => a.path.length - b.path.length)) {
    if (mountHolding(mount.path, mounts)?.kind !== mount.kind) mounts.push(mount);
  }
  return mounts;
}

function mountArguments({ path, kind }: Mount): string[] {
  if (kind === "visible") return ["--ro-bind-try", path, path];
  return kind === "writable" ? ["--bind", path, path] : ["--tmpfs", path];
}

/** A link inside a folder from the host is there already. */
function linkArguments(links: readonly Link[], mounts: readonly Mount[]): string[] {
  const missing = links.filter(({ path }) => !isFromHost(mountHolding(path, mounts)));
  const targets = new Map(missing.map(({ path, target }) => [path, target]));
  return [...targets].flatMap(([path, target]) => ["--symlink", target, path]);
}

/** A read-only mount does not stop a connection, so each of the host's sockets that would be in sight is covered. */
function socketArguments(mounts: readonly Mount[]): string[] {
  const bound = new Set(textOf("/proc/net/unix")?.match(/(?<= )\/.*/g));
  return [...bound]
    .flatMap((path) => realPathOf(path) ?? [])
    .filter((path) => mountHolding(path, mounts)?.kind === "visible" && statOf(path)?.isSocket())
    .flatMap((path) => ["--ro-bind", "/dev/null", path]);
}

/** Java and others ask the user database for the home folder, and ignore HOME. */
function accountArguments({ home, stateDir }: Enclosure): string[] {
  const [uid, gid] = [String(process.getuid?.()), String(process.getgid?.())];
  const accounts = (textOf("/etc/passwd")?.match(/.+/g) ?? []).map((line) => line.split(":"));
  const name = accounts.find((account) => account[2] === uid)?.[0] ?? "user";
  const own = [name, "x", uid, gid, "", home, "/bin/sh"];
  const lines = [own, ...accounts.filter((account) => account[2] !== uid)].map((account) => `${account.join(":")}\n`);
  const file = join(stateDir, "passwd");
  // A command that is starting may be reading the file.
  if (textOf(file) !== lines.join("")) writeFileSync(file, lines.join(""));
  return ["--ro-bind", file, "/etc/passwd"];
}

/** Starts from an empty root, so that what nobody thought to hide is absent. */
export const bubblewrap: Backend = {
  program: "bwrap",

  adviseInstalling(path) {
    const found = Object.entries(INSTALL_COMMANDS).find(([manager]) => findProgram(manager, path));
    return `Install it with: ${found?.[1] ?? INSTALL_COMMANDS["apt-get"]}`;
  },

  diagnose(output) {
    if (!/namespace|uid map|RTM_NEWADDR|mount proc|make \/ slave|pivot_root/i.test(output)) return undefined;
    return textOf("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")?.trim() === "1"
      ? "AppArmor restricts user namespaces here. Give bwrap a profile that allows them, such as bwrap-userns-restrict."
      : "User namespaces are restricted here, by the container or by the sysctl user.max_user_namespaces or kernel.unprivileged_userns_clone.";
  },

  confine(enclosure, { argv, cwd, env }, network) {
    const { program, view, home } = enclosure;
    const mounts = planMounts(view, [home, realpathSync(cwd)]);
    const empty = ["/", ...mounts.filter(({ kind }) => kind === "hidden").map(({ path }) => path)];
    return {
      argv: [
        program,
        ...ISOLATION,
        ...(network ? ["--share-net"] : []),
        ...["--dev", "/dev", "--proc", "/proc"],
        ...mounts.flatMap(mountArguments),
        ...linkArguments([...view.links, ...linksOnTheWayTo(cwd)], mounts),
        ...socketArguments(mounts),
        ...accountArguments(enclosure),
        ...empty.flatMap((path) => ["--remount-ro", path]),
        ...["--chdir", cwd, "--", ...argv],
      ],
      env: { ...env, TMPDIR: "/tmp" },
    };
  },
};
