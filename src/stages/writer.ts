import { castDraft } from "immer";
import { match } from "ts-pattern";
import { write } from "./batch.ts";
import { done, failed } from "./outcomes.ts";
import { defineRole } from "./role.ts";
import type { Outputs } from "./types.ts";

/** Writes exactly the approved batch as a new tree. A tree exists whole or not at all. */
export const writer = defineRole<"write">((event, { work, next }) => {
  const { batch } = work;
  if (!batch?.approved || !batch.candidate) return failed("There is no approved batch to write.");
  const { author, candidate } = batch;
  return match(event)
    .with({ type: "started" }, () => write(work, candidate))
    .with({ type: "written" }, ({ tree }) => {
      next.written = castDraft({ ...candidate, author, tree, tests: null });
      next.batch = null;
      return done({ tree, paths: candidate.paths } satisfies Outputs["writer"]);
    })
    .exhaustive();
});
