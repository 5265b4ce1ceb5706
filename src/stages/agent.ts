import { match, P } from "ts-pattern";
import type { Finding, Outcome, StageStarted } from "../kernel/types.ts";
import { NO_PLAN, type Plan } from "../review/plan.ts";
import { describeNeeds } from "./coder.ts";
import { batchFrom, describeBrokenRules } from "./shared/batch.ts";
import { bindInputs, conclude, faceGates, type GateAsks, hearGate, noteResult, UNGATED } from "./shared/gated.ts";
import { inspectNoted, type Landing, type LandingAsks, type LandingNotes, land, UNLANDED } from "./shared/landing.ts";
import { ownId, shownId } from "./shared/names.ts";
import { again, delegate, done, ended, failed } from "./shared/outcomes.ts";
import { ask, assignmentOf, MAX_AMENDMENTS, MAX_ATTEMPTS, passOn } from "./shared/questions.ts";
import { defineRole, type Move } from "./shared/role.ts";
import type { Assignment, Desk, ResultOf } from "./types/index.ts";
import type { AgentTerms, PlannerTerms } from "./types/terms.ts";

type Asks = "work" | "answer" | "delegated" | LandingAsks | GateAsks;

interface Notes extends LandingNotes {
  /** The id of its latest reply. */
  reply: string | null;
  rejections: number;
  amendments: number;
}

type AgentDesk = Desk<AgentTerms, Notes>;

/**
 * Carries out one instruction of a workflow. Whatever it changes is a batch like the Coder's, held to its declared
 * paths or to a plan that was made without a sight of that batch.
 */
export const agent = defineRole<Asks, AgentTerms, Notes>(
  (event, desk) =>
    match(event)
      .returnType<Move<Asks>>()
      .with({ type: "started" }, (started) => begin(desk, started))
      .with({ type: "worked" }, (worked) => hearReply(desk, worked))
      .with({ type: "children-done" }, ({ outputs }) => {
        desk.notes.plan = outputs[0]?.output as Plan;
        return desk.notes.batch ? inspectNoted(desk) : instruct(desk, []);
      })
      .with({ type: P.union("inspected", "locked", "written") }, (heard) => afterLanding(desk, land(desk, heard)))
      .with({ type: P.union("checked", "ran", "tested") }, (heard) => hearGate(desk, heard))
      .exhaustive(),
  {
    notes: { ...UNGATED, ...UNLANDED, reply: null, rejections: 0, amendments: 0 },
    endure({ rule }, desk) {
      const goesOn = rule === "timeout" && desk.terms.outlastsTimeout && desk.terms.gates.length === 0;
      return goesOn ? conclude(desk, done({ value: "", isTimedOut: true })) : null;
    },
  },
);

function begin(desk: AgentDesk, started: StageStarted): Move<Asks> {
  const { terms, notes, work } = desk;
  // The attempt was cut short at a gate. Its reply is paid for and its change is written.
  if (notes.gate !== null) return faceGates(desk, notes.gate);
  const unbound = bindInputs(desk, started);
  if (unbound) return failed(`Step ${shownId(desk.id)} cannot start. ${unbound.message}`, [unbound]);
  if (terms.isPlanned) notes.plan ??= work.plan;
  return instruct(desk, [...(terms.findings ?? []), ...started.findings]);
}

function instruct(desk: AgentDesk, findings: readonly Finding[]): Move<Asks> {
  const { terms, notes } = desk;
  const { schema, cwd, access, paths } = terms;
  const plan = paths ? { ...NO_PLAN, paths } : notes.plan;
  const assignment = { ...(assignmentOf(desk) as Assignment), input: notes.input, schema, cwd, access };
  const rejected = notes.batch?.reply ?? null;
  notes.batch = null;
  if (access === "none") return ask("answer", desk, { assignment, findings, change: null });
  return ask("work", desk, { assignment, findings, rejected, plan });
}

function hearReply(desk: AgentDesk, worked: ResultOf<"worked">): Move<Asks> {
  const { terms, notes } = desk;
  if (terms.access !== "write" && worked.hasChanges) {
    const message = "It may only read, but it proposed changes. They were discarded.";
    return failed(`Step ${shownId(desk.id)} failed: ${message}`, [{ rule: "read-only", path: null, message }]);
  }
  if (terms.access === "write" && worked.needs.length > 0) return amend(desk, describeNeeds("The step", worked.needs));
  noteResult(desk, worked.value);
  notes.reply = worked.reply;
  if (!worked.hasChanges) return settle(desk);
  notes.batch = batchFrom(desk.id, { ...worked, summary: "" });
  return inspectNoted(desk);
}

function amend(desk: AgentDesk, requests: readonly Finding[]): Outcome {
  const { terms, notes } = desk;
  if (terms.paths) {
    const message = "The workflow fixes this step's paths, and no Planner can add to them. Work within them.";
    return reject(desk, [...requests, { rule: "unplanned-path", path: null, message }]);
  }
  if (++notes.amendments <= MAX_AMENDMENTS) return consultPlanner(desk, requests);
  const reason = `Step ${shownId(desk.id)} asked for more than its plan allows, and no amendment is left.`;
  return ended({ status: "rejected", reason }, requests, null);
}

/** One Planner serves all of a workflow's steps in turn, so a script lists its replies in order. */
function consultPlanner({ id, terms, notes }: AgentDesk, requests: readonly Finding[]): Outcome {
  const { scope, instruction, context, seat, cwd } = terms;
  const planning: PlannerTerms = {
    scope,
    instruction,
    context,
    errand: { plan: notes.plan, requests, input: notes.input, cwd },
    seat: { role: "planner", standsIn: { step: id, seat }, isOffline: seat?.isOffline },
  };
  return delegate([{ id: ownId(`${scope?.prefix}planner`), stage: "planner", terms: planning }]);
}

const afterLanding = (desk: AgentDesk, landing: Landing) =>
  match(landing)
    .returnType<Move<Asks>>()
    .with({ type: "unplanned" }, () => consultPlanner(desk, []))
    .with({ type: "rejected" }, ({ findings }) => reject(desk, findings))
    .with({ type: "landed" }, () => settle(desk))
    .otherwise((request) => request);

function reject({ id, notes }: AgentDesk, findings: readonly Finding[]): Outcome {
  const product = { value: notes.product.value };
  if (++notes.rejections < MAX_ATTEMPTS) return again(findings, product);
  const reason = `Step ${shownId(id)} was rejected. ${describeBrokenRules(findings)}`;
  return ended({ status: "rejected", reason }, findings, product);
}

function settle(desk: AgentDesk): Move<Asks> {
  passOn(desk, desk.notes.reply as string);
  return faceGates(desk);
}
