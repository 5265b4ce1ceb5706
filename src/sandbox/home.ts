import { constants, copyFileSync, lstatSync, mkdirSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { entriesOf, statOf, targetOf } from "./paths.ts";
import type { Loan, Toolchain } from "./toolchains.ts";

const lookAt = (path: string) => lstatSync(path, { throwIfNoEntry: false });
const remove = (path: string) => rmSync(path, { recursive: true, force: true });

function makeRealFolder(path: string): void {
  if (lookAt(path)?.isDirectory()) return;
  remove(path);
  mkdirSync(path);
}

/** Leaves alone what a command has fetched for itself. */
function link(from: string, to: string): void {
  const present = lookAt(to);
  if (present && (!present.isSymbolicLink() || targetOf(to) === from)) return;
  if (present) remove(to);
  symlinkSync(from, to);
}

function copyIfNewer(from: string, to: string): void {
  const present = lookAt(to);
  if (present?.isFile() && present.mtimeMs >= statSync(from).mtimeMs) return;
  if (present) remove(to);
  copyFileSync(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
}

function mirror(from: string, to: string, linked: RegExp, prefix = ""): void {
  makeRealFolder(to);
  for (const entry of entriesOf(from)) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.isSymbolicLink() || linked.test(prefix + entry.name)) link(source, target);
    else if (entry.isDirectory()) mirror(source, target, linked, `${prefix}${entry.name}/`);
    else if (entry.isFile()) copyIfNewer(source, target);
  }
}

/**
 * The folder that commands get as HOME. It persists, so what a setup fetches is there for the tests.
 * Commands can leave links in it that lead anywhere, so nothing here writes through one.
 */
export class PrivateHome {
  readonly dir: string;
  readonly #toolchains: readonly Toolchain[];

  constructor(dir: string, toolchains: readonly Toolchain[]) {
    this.dir = dir;
    this.#toolchains = toolchains;
  }

  /** Catches up with what the user has installed and fetched. */
  borrow(): void {
    const loans = this.#toolchains.flatMap(({ loans = {} }) => Object.entries<Loan>(loans));
    for (const [path, { from, linked }] of loans) {
      const source = statOf(from);
      if (source && !linked) link(from, this.#makeWayTo(path));
      if (source?.isDirectory() && linked) mirror(from, this.#makeWayTo(path), linked);
    }
  }

  /** Undoes whatever an earlier command did to the tools' settings. */
  writeSettings(): void {
    for (const [path, text] of this.#toolchains.flatMap(({ files = {} }) => Object.entries(files))) {
      const file = this.#makeWayTo(path);
      remove(file);
      if (text !== undefined) writeFileSync(file, text, { flag: "wx" });
    }
  }

  /** An environment that leads every tool here. */
  redirect(env: NodeJS.ProcessEnv, network: boolean): NodeJS.ProcessEnv {
    const kept = Object.entries(env).filter(([name]) => !this.#toolchains.some(({ unset }) => unset?.test(name)));
    const added = this.#toolchains.flatMap((each) => Object.entries({ ...each.env, ...(!network && each.offlineEnv) }));
    const installedHere = [".local/bin", "go/bin", ".cargo/bin"].map((folder) => join(this.dir, folder));
    const PATH = [env.PATH || "/usr/bin:/bin", ...installedHere].join(delimiter);
    return { ...Object.fromEntries([...kept, ...added]), HOME: this.dir, PATH };
  }

  #makeWayTo(path: string): string {
    const parent = dirname(path);
    if (parent !== ".") makeRealFolder(this.#makeWayTo(parent));
    return join(this.dir, path);
  }
}
