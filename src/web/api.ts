import { type Context, Hono } from "hono";
import * as v from "valibot";
import type { RunListing } from "../journal/types.ts";
import type { Message } from "../models/types.ts";
import { redact } from "../process/credentials.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { cancelRun } from "../runtime/cancel.ts";
import { type NamedCasting, startDetached } from "../runtime/detached/start.ts";
import { concealerAt } from "../runtime/host/secrecy.ts";
import type { Order } from "../runtime/orders.ts";
import { Archive } from "../runtime/record/archive.ts";
import { abridgePairings, type Pairing } from "../runtime/record/comparison.ts";
import { titleOf } from "../runtime/record/outcomes.ts";
import { findRun, markOrphans } from "../runtime/record/stored.ts";
import type { Trace } from "../runtime/record/trace.ts";
import { checked } from "../schema/checked.ts";
import { count, name } from "../schema/values.ts";
import { plain } from "../text/display.ts";
import { abridge } from "../text/markdown.ts";
import { detailOf, momentOf } from "./detail.ts";
import { type Site, watchRuns } from "./watch.ts";

const FILES_A_PAGE = 20;
const MAX_PAIRINGS = 500;
const TEXT_LENGTH = 500_000;

export type ListedRun = RunListing & { readonly title: string; readonly isOrphaned?: boolean };
export type PatchPage = Awaited<ReturnType<Archive["patches"]>>;
export type Batch = { readonly shown: readonly Pairing[]; readonly more: number };
export interface Exchange {
  /** Null while the call is out, or with `problem` if they cannot be rendered. */
  readonly messages: readonly Message[] | null;
  readonly problem: string | null;
  /** The agent remembered its earlier calls, and so was sent the last message alone. */
  readonly isContinuation: boolean;
  readonly reply: string | null;
  readonly error: string | null;
}

const whole = v.pipe(v.string(), v.digits("write a whole number."), v.toNumber());
const Filter = v.object({
  search: v.optional(v.string(), ""),
  status: v.optional(v.string(), ""),
  offset: v.optional(whole, "0"),
  limit: v.optional(whole),
});
const AnswerBody = v.object({ isYes: v.boolean(), step: name, note: v.optional(v.string()), length: count });
const ForkBody = v.object({ from: name, attempt: count, agent: v.optional(name) });

/** Control characters are taken out, since some of them reorder the text around them on a page too. */
const send = (context: Context, value: unknown, clean = plain) =>
  context.body(
    JSON.stringify(value, (_key, part) => (typeof part === "string" ? clean(part) : part)),
    200,
    { "Content-Type": "application/json" },
  );

const bodyOf = async <Schema extends v.GenericSchema>(schema: Schema, { req }: Context) =>
  checked(schema, await req.json().catch(() => null), "Bad request");

function found<Value>(value: Value | undefined, what: string): Value {
  if (value === undefined) throw new Refusal(`The run has no such ${what}.`);
  return value;
}

export function apiFor(site: Site): Hono {
  const { journal, root } = site;
  const watch = watchRuns(journal);
  const traceFor = async ({ req }: Context) => (await watch(req.param("run") as string)).trace;
  const archiveOf = async (trace: Trace) => new Archive(trace, site, await concealerAt(root));
  const batchAt = (trace: Trace, index: string) =>
    found(trace.batches.get(found(trace.summary.attempts()[Number(index)], "attempt")), "batch");

  async function steer(context: Context, order: (run: string) => Order, casting?: NamedCasting) {
    const run = await findRun(journal, context.req.param("run") as string);
    return send(context, await startDetached({ root, order: order(run), casting }));
  }

  return new Hono()
    .get("/runs", async (context) => {
      const { search, status, offset, limit = Infinity } = checked(Filter, context.req.query(), "Bad request");
      const wanted = search.trim().toLowerCase();
      const runs = (await journal.list()).filter(
        (run) =>
          ["", run.status].includes(status) && (run.id.startsWith(wanted) || run.task.toLowerCase().includes(wanted)),
      );
      const page = await markOrphans(journal, runs.slice(offset, offset + limit));
      context.header("X-Total-Count", String(runs.length));
      return send(
        context,
        page.map((run): ListedRun => ({ ...run, title: titleOf(run.task) })),
      );
    })
    .get("/runs/:run", async (context) => {
      const { trace, run } = await watch(context.req.param("run"));
      const version = `"${run.id} ${trace.entries.length} ${run.isOrphaned}"`;
      context.header("ETag", version);
      return context.req.header("if-none-match") === version
        ? context.body(null, 304)
        : send(context, detailOf(trace, run));
    })
    .get("/runs/:run/entries/:position", async (context) => {
      const moment = found(momentOf(await traceFor(context), Number(context.req.param("position"))), "entry");
      const conceal = await concealerAt(root);
      return send(context, moment, (text) => plain(redact(text, conceal)));
    })
    .get("/runs/:run/batches/:attempt", async (context) => {
      const { pairings } = batchAt(await traceFor(context), context.req.param("attempt"));
      return send(context, abridgePairings(pairings, MAX_PAIRINGS) satisfies Batch);
    })
    .get("/runs/:run/changes/:attempt", async (context) => {
      const [trace, attempt] = [await traceFor(context), context.req.param("attempt")];
      const change = attempt === "written" ? trace.state.work.written?.change : batchAt(trace, attempt).change;
      const { offset, limit = FILES_A_PAGE } = checked(Filter, context.req.query(), "Bad request");
      return send(context, await (await archiveOf(trace)).patches(found(change, "change"), offset, limit));
    })
    .get("/runs/:run/texts/:id", async (context) => {
      const [trace, id] = [await traceFor(context), context.req.param("id")];
      found(
        trace.entries.find(({ objects }) => objects.includes(id)),
        "text",
      );
      return send(context, { text: abridge(await (await archiveOf(trace)).text(id), TEXT_LENGTH) });
    })
    .get("/runs/:run/calls", async (context) => {
      const trace = await traceFor(context);
      const errand = found(trace.errands.get(context.req.query("key") ?? ""), "call");
      const request = found("paid" in errand.request ? errand.request : undefined, "call");
      const archive = await archiveOf(trace);
      const { result, usage } = trace.resultOf(errand) ?? {};
      const prompt = await archive.prompt({ ...errand, request }).then(
        (messages) => ({ messages, problem: null }),
        (error) => ({ messages: null, problem: `The prompt cannot be rendered again. ${messageOf(error)}` }),
      );
      return send(context, {
        ...prompt,
        isContinuation: !!usage && request.conversation?.agent === usage.agent,
        reply: result && "reply" in result ? abridge(await archive.text(result.reply), TEXT_LENGTH) : null,
        error: result?.type === "errored" ? result.message : null,
      } satisfies Exchange);
    })
    .post("/runs/:run/answer", async (context) => {
      const { length, ...answer } = await bodyOf(AnswerBody, context);
      // The same step may since have come to ask something else.
      if ((await traceFor(context)).entries.length !== length)
        throw new Refusal("The run has moved on since that question was shown. Read it again.");
      return steer(context, (run) => ({ type: "answer", run, answer }));
    })
    .post("/runs/:run/fork", async (context) => {
      const { agent: model, ...point } = await bodyOf(ForkBody, context);
      return steer(context, (run) => ({ type: "fork", run, ...point }), { model });
    })
    .post("/runs/:run/resume", (context) => steer(context, (run) => ({ type: "resume", run })))
    .post("/runs/:run/cancel", async (context) => {
      const { id } = await cancelRun(journal, context.req.param("run"));
      return send(context, { id });
    });
}
