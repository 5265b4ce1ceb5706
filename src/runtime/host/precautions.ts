import { redact } from "../../process/credentials.ts";
import { Refusal } from "../../refusal.ts";
import { describeExit } from "../../stages/shared/verification.ts";
import type { Commands } from "../../stages/types/index.ts";
import { abridge } from "../../text/markdown.ts";
import type { ReadyCast } from "../casting/cast.ts";
import type { Programme } from "../workflows/programme.ts";
import type { Opened } from "./open.ts";

// What must hold before a run's first command. For a run at a venue, its workers see to it, with this same code.

const SETUP_LOG_LENGTH = 1500;

/** The project's commands run only on behalf of a step that may write. */
export const runsAnyCommand = (
  { hasCommands, mayWrite }: { readonly hasCommands: boolean; readonly mayWrite: boolean },
  { test, setup, lock }: Commands,
) => hasCommands || (mayWrite && (test ?? setup ?? lock) !== null);

export interface Precautions {
  readonly runsCommands: boolean;
  /** A real model has worked in this run already. */
  readonly wasReal: boolean;
  readonly copy: readonly string[] | undefined;
}

/** The configuration's list of files to copy outranks the workflow's. */
export const precautionsFor = (
  { config }: Opened,
  settings: Programme["settings"] | undefined,
  run: Omit<Precautions, "copy">,
): Precautions => ({ ...run, copy: config.copy ?? settings?.copy_files });

/**
 * Keeps credentials from the run's commands, and puts them in the sandbox if they may run a real model's code. Returns
 * the cast to use, which does so before it hands out a real agent that nobody could foresee.
 */
export async function confine(opened: Opened, chosen: ReadyCast, precautions: Precautions): Promise<ReadyCast> {
  const { session, harmless: env, config, venue } = opened;
  if (venue) return chosen;
  const { runsCommands, wasReal, copy } = precautions;
  const confineFor = (isReal: boolean) =>
    session.confine({ env, copy, sandbox: runsCommands && (config.sandbox ?? isReal) });
  if (chosen.isReal || wasReal) return confineFor(true).then(() => chosen);
  await confineFor(false).catch((error) => {
    if (!(error instanceof Refusal)) throw error;
    opened.notify("There is no working sandbox, so this scripted run goes without one.");
    return session.confine({ env, copy, sandbox: false });
  });
  let confined: Promise<unknown> | undefined;
  return {
    ...chosen,
    async agentFor(id, seat) {
      const agent = await chosen.agentFor(id, seat);
      if (!agent.adapter.steps) confined ??= confineFor(true);
      await confined;
      return agent;
    },
  };
}

/** Readies the first checkout, or refuses. */
export async function setUp(
  { session, conceal, signal, venue }: Opened,
  { setup, timeoutMs }: Commands,
  tree: string,
): Promise<void> {
  if (setup === null || venue) return;
  const failure = await session.prepare({ tree, setup, timeoutMs }, signal ?? new AbortController().signal);
  if (!failure) return;
  const output = abridge(redact(failure.output, conceal), SETUP_LOG_LENGTH).trimEnd();
  throw new Refusal(
    `The setup command ${describeExit(failure.exitCode)}: ${setup}\n${output}\nMend it, or change "setup".`,
  );
}
