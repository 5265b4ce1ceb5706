import { isLockfile } from "../../review/lockfiles.ts";
import { nameOf } from "../../review/paths.ts";
import type { Git } from "./git.ts";
import { type Listing, pathsIn, versionsIn } from "./listing.ts";
import { readObjects } from "./objects.ts";

// Recognises a setup command whose result can serve later trees too.

/** Any other setup may build or install the project itself, and would go stale with the first edit. */
const PLAIN_INSTALL = /^(?:(?:npm|pnpm|yarn|bun) (?:ci|i|install)|yarn)(?: --?[\w=-]+)*$/;

/** With an install script, or a local package that is copied, even a plain install depends on the project's sources. */
const READS_SOURCES = /"(?:(?:pre|post)?(?:install|prepare)|prepublish|injected)"\s*:|:\s*"file:/;

/** The files besides lockfiles that steer an install. */
const INSTALL_INPUT =
  /(?:^|\/)(?:package\.json|\.npmrc|\.yarnrc(?:\.yml)?|pnpm-workspace\.yaml|\.pnpmfile\.cjs|bunfig\.toml|bun\.lockb)$|\.(?:patch|prisma)$/;

/** Text that covers all that a setup's result depends on, or null if that cannot be told. */
export async function describeInstall(git: Git, setup: string | null, listing: Listing): Promise<string | null> {
  if (setup === null || !PLAIN_INSTALL.test(setup)) return null;
  const manifests = pathsIn(listing, (path) => nameOf(path) === "package.json");
  const ids = manifests.flatMap((path) => listing.entries.get(path)?.id ?? []);
  const contents = await readObjects(git, ids);
  if (contents.some(({ bytes }) => READS_SOURCES.test(Buffer.from(bytes).toString()))) return null;
  const inputs = versionsIn(listing, (path) => isLockfile(path) || INSTALL_INPUT.test(path));
  // Native modules are built for one version of Node.
  return `${setup} on ${process.version} from ${inputs}`;
}
