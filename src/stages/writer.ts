import { match } from "ts-pattern";
import { recordWritten, write } from "./shared/batch.ts";
import { done, failed } from "./shared/outcomes.ts";
import { defineRole } from "./shared/role.ts";
import type { Outputs } from "./types/index.ts";

/** Writes exactly the approved batch as a new tree. A tree exists whole or not at all. */
export const writer = defineRole<"write">((event, desk) => {
  const { work, next } = desk;
  const { batch } = work;
  if (!batch?.approved || !batch.candidate) return failed("There is no approved batch to write.");
  const { author, candidate } = batch;
  return match(event)
    .with({ type: "started" }, () => write(work, candidate))
    .with({ type: "written" }, ({ tree }) => {
      recordWritten(desk, candidate, author, tree);
      next.batch = null;
      const { paths, artifacts } = candidate;
      return done({ tree, paths, ...(Object.keys(artifacts).length > 0 && { artifacts }) } satisfies Outputs["writer"]);
    })
    .exhaustive();
});
