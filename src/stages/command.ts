import { match, P } from "ts-pattern";
import type { StageStarted } from "../kernel/types.ts";
import { describeBrokenRules } from "./shared/batch.ts";
import {
  bindInputs,
  faceGates,
  type GateAsks,
  hearGate,
  inputVariable,
  noteResult,
  runOf,
  turnDown,
  UNGATED,
} from "./shared/gated.ts";
import { inspectNoted, type LandingAsks, type LandingNotes, land, UNLANDED } from "./shared/landing.ts";
import { shownId } from "./shared/names.ts";
import { ended, failed } from "./shared/outcomes.ts";
import { defineRole, type Move } from "./shared/role.ts";
import type { Desk, ResultOf, Run } from "./types/index.ts";
import type { CommandTerms } from "./types/terms.ts";

type Asks = LandingAsks | GateAsks;
type CommandDesk = Desk<CommandTerms, LandingNotes>;

const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 60_000;

/** Runs a shell command. What it changes within its `paths` is a batch, and the rest stays for later commands alone. */
export const command = defineRole<Asks, CommandTerms, LandingNotes>(
  (event, desk) =>
    match(event)
      .returnType<Move<Asks>>()
      .with({ type: "started" }, (started) => begin(desk, started))
      .with({ type: "ran" }, (ran) => (desk.notes.gate === null ? hearExit(desk, ran) : hearGate(desk, ran)))
      .with({ type: P.union("checked", "tested") }, (heard) => hearGate(desk, heard))
      .with({ type: P.union("inspected", "locked", "written") }, (heard) => {
        const landing = land(desk, heard);
        if (landing.type === "landed" || landing.type === "unplanned") return faceGates(desk);
        if (landing.type !== "rejected") return landing;
        const reason = `Step ${shownId(desk.id)} was rejected. ${describeBrokenRules(landing.findings)}`;
        return ended({ status: "rejected", reason }, landing.findings, desk.notes.product);
      })
      .exhaustive(),
  { notes: { ...UNGATED, ...UNLANDED } },
);

function begin(desk: CommandDesk, started: StageStarted): Move<Asks> {
  const { terms, notes } = desk;
  if (notes.gate !== null) return faceGates(desk, notes.gate);
  const unbound = bindInputs(desk, started);
  if (unbound) return failed(`Step ${shownId(desk.id)} cannot start. ${unbound.message}`, [unbound]);
  return runOf(desk, terms.command, {
    timeoutMs: terms.timeoutMs,
    variables: inputVariable(notes.input),
    claims: terms.paths ?? [],
    recordsFailure: terms.recordsFailure,
    delayMs: notes.misses === 0 ? 0 : Math.min(FIRST_DELAY_MS * 2 ** (notes.misses - 1), MAX_DELAY_MS),
  });
}

function hearExit(desk: CommandDesk, ran: ResultOf<"ran">): Move<Asks> {
  const { id, terms, notes } = desk;
  const { exitCode, stdout, stderr, log, left, captured } = ran;
  noteResult(desk, { exit_code: exitCode, stdout_tail: stdout, stderr_tail: stderr }, stdout);
  if (exitCode === null) {
    const message = `The command did not end within ${terms.timeoutMs / 1000} s.`;
    const findings = [{ rule: "timeout", path: null, message, evidence: log }];
    const reason = `Step ${shownId(id)} failed: ${message}`;
    return ended({ status: "failed", reason, resumable: true }, findings, notes.product);
  }
  if (left) keepLeftovers(desk, left);
  if (exitCode !== 0 && !terms.recordsFailure) {
    return turnDown(desk, { type: "exit_code" }, `The command exited with status ${exitCode}.`, log);
  }
  if (!captured) return faceGates(desk);
  notes.batch = { author: id, summary: "", reply: log, captured, locked: null, candidate: null, approved: false };
  return inspectNoted(desk);
}

/** Commands overlap, so the merged layer stands for all only if no other command has added one meanwhile. */
function keepLeftovers({ work, next, memory, notes }: CommandDesk, left: NonNullable<ResultOf<"ran">["left"]>): void {
  const { leftovers = [] } = work;
  const isAlone = String(leftovers) === String((memory.awaiting as Run).leftovers);
  next.leftovers = isAlone && left.merged ? [left.merged] : [...leftovers, left.layer];
  notes.product = { ...notes.product, leftovers: left.paths };
}
