import { durableJournal } from "../journal/durable.ts";
import type { Journal } from "../journal/types.ts";
import { findRepository } from "../workspace/git/repository.ts";

/** Gives `work` the repository that the command was started in, and its journal. */
export async function inRepository<T>(work: (journal: Journal, root: string) => Promise<T>): Promise<T> {
  // SQLite loads while git works.
  const [{ root }] = await Promise.all([findRepository("."), import("../journal/database.ts")]);
  const journal = durableJournal(root);
  try {
    return await work(journal, root);
  } finally {
    await journal.close();
  }
}
