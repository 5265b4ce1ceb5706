import { setTimeout } from "node:timers/promises";
import {
  acceptedContent,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  inputRequired,
  inputResponse,
} from "@modelcontextprotocol/server";
import * as v from "valibot";
import { Refusal } from "../refusal.ts";
import { valueAt } from "../review/values.ts";
import { cancelRun } from "../runtime/cancel.ts";
import { startDetached } from "../runtime/detached/start.ts";
import { digestOf } from "../runtime/ids.ts";
import { readRun } from "../runtime/record/stored.ts";
import { amount, described, name } from "../schema/values.ts";
import { plain } from "../text/display.ts";
import { type Status, statusOf } from "./results.ts";
import { type Call, tool, WORKFLOW_ID } from "./tool.ts";

// The tools that follow a run, and steer it.

/** Clients give up on a call after a minute. */
const MAX_WAIT_SECONDS = 45;
const POLL_MS = 100;

const progressOf = ({ run_status, steps }: Status) =>
  JSON.stringify([
    run_status,
    steps.flatMap((step) => [step, ...(step.stages ?? [])]).map(({ step, status }) => [step, status]),
  ]);

const Consent = v.object({ answer: v.picklist(["yes", "no"]), note: v.optional(v.string()) });

const CONSENT_FORM = {
  type: "object",
  properties: {
    answer: { type: "string", title: "Answer", enum: ["yes", "no"] },
    note: { type: "string", title: "A note for the later steps" },
  },
  required: ["answer"],
} satisfies Parameters<typeof inputRequired.elicit>[0]["requestedSchema"];

/** Newer clients say what they can do with each request, and older ones once. */
function canAsk({ context, server }: Call): boolean {
  const said = valueAt(context.mcpReq.envelope, [CLIENT_CAPABILITIES_META_KEY]) as ClientCapabilities | undefined;
  const { elicitation } = said ?? server.server.getClientCapabilities() ?? {};
  // One that names no way of asking has forms.
  return !!elicitation && (!!elicitation.form || !elicitation.url);
}

export const FOLLOWING = {
  workflow_status: tool({
    description: "Shows how a workflow stands, with each step's result so far.",
    effect: "reads",
    input: {
      workflow_id: WORKFLOW_ID,
      wait_seconds: v.optional(
        described(amount, `Wait up to this long, and ${MAX_WAIT_SECONDS} at most, for a step to begin or end.`),
      ),
    },
    async run({ workflow_id, wait_seconds = 0 }, { journal, context }) {
      const deadline = Date.now() + 1000 * Math.min(wait_seconds, MAX_WAIT_SECONDS);
      const first = await statusOf(journal, workflow_id);
      let latest = first;
      let seen = 0;
      while (latest.status === "in_progress" && Date.now() < deadline && progressOf(latest) === progressOf(first)) {
        await setTimeout(POLL_MS, undefined, { signal: context.mcpReq.signal });
        const { length: fresh } = await journal.read(first.workflow_id, seen);
        seen += fresh;
        if (fresh > 0 || !(await journal.hasHost(first.workflow_id)))
          latest = await statusOf(journal, first.workflow_id);
      }
      return latest;
    },
  }),

  ask_user: tool({
    description:
      "Puts a waiting workflow's question to the user, in a form of the client's own, and continues with their answer. You cannot answer for them.",
    effect: "spends",
    input: { workflow_id: WORKFLOW_ID, step: v.optional(described(name, "Which question, if several are waiting.")) },
    async run({ workflow_id, step }, call) {
      const { journal, root, context } = call;
      const { id, waiting, steps } = await readRun(journal, workflow_id);
      const asked = waiting.find((open) => step === undefined || open.step === step);
      if (!asked) throw new Refusal(`Run ${id} has no such question open. See "waiting" in workflow_status.`);
      if (!canAsk(call))
        throw new Refusal(`This client cannot ask its user. Have them run "planbound answer ${id} yes", or no.`);
      // An answer counts only for the very question that was shown.
      const key = digestOf([id, asked, steps.length]);
      const { inputResponses } = context.mcpReq;
      if (inputResponse(inputResponses, key).kind === "missing") {
        const message = `Planbound run ${id} asks:\n${plain(asked.question)}`;
        return inputRequired({
          inputRequests: { [key]: inputRequired.elicit({ message, requestedSchema: CONSENT_FORM }) },
        });
      }
      const consent = acceptedContent(inputResponses, key, Consent);
      if (!consent) return statusOf(journal, id, ["The user gave no answer, so the run still waits."]);
      const answer = { isYes: consent.answer === "yes", step: asked.step, note: consent.note };
      const { notices } = await startDetached({ root, order: { type: "answer", run: id, answer } });
      return statusOf(journal, id, notices);
    },
  }),

  cancel_workflow: tool({
    description: "Stops a workflow and its agents. What it has done is kept, and continuation_id goes on from there.",
    effect: "stops",
    input: { workflow_id: WORKFLOW_ID },
    run: async ({ workflow_id }, { journal }) => statusOf(journal, (await cancelRun(journal, workflow_id)).id),
  }),
};
