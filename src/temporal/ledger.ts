import type { Entry } from "../journal/types.ts";
import type { Roles } from "../stages/types/index.ts";
import { readWithoutLimit } from "../workspace/git/objects.ts";
import type { Courier } from "./courier.ts";
import type { Ledger, Shipment } from "./types.ts";

// A run's entries on the remote: a chain of commits, each with some entries and with what they need as further parents.

const ENTRIES = "entries.json";

export const shipmentOf = ({ commit, length }: Ledger): Shipment => ({ commit, name: `ledger-${length}-${commit}` });

export async function extendLedger(
  courier: Courier,
  earlier: Ledger | undefined,
  entries: readonly Entry<Roles>[],
  needed: readonly string[],
): Promise<Ledger> {
  const from = earlier?.length ?? 0;
  const parents = earlier ? [earlier.commit, ...needed] : needed;
  const commit = await courier.pack(`Entries from ${from}`, { files: { [ENTRIES]: entries }, parents });
  return { commit, length: from + entries.length };
}

/** The entries from a position on. */
export async function readLedger(courier: Courier, { commit, length }: Ledger, from: number): Promise<Entry<Roles>[]> {
  if (from >= length) return [];
  const { git } = courier.link;
  await courier.receive([commit]);
  const options = ["--first-parent", `--max-count=${length - from}`, "--no-commit-header", "--format=%H %s"];
  const chain = (await git.text(["rev-list", ...options, commit])).split("\n").map((row) => row.split(" "));
  const wanted = chain.slice(0, chain.findIndex((words) => Number(words.at(-1)) <= from) + 1).reverse();
  const files = await readWithoutLimit(
    git,
    wanted.map(([id]) => `${id}:${ENTRIES}`),
  );
  return files.flatMap(({ bytes }) => JSON.parse(Buffer.from(bytes).toString())).slice(from - length);
}

/** For a run that Temporal no longer remembers. */
export async function findLedger(courier: Courier): Promise<Ledger | undefined> {
  const found = (await courier.find("ledger-*")).map(({ name, commit }) => ({
    commit,
    length: Number(name.split("-")[1]),
  }));
  return found.sort((a, b) => b.length - a.length)[0];
}
