import { match } from "ts-pattern";
import type { Usage } from "../../kernel/budget.ts";
import type { Effect } from "../../kernel/types.ts";
import { redact } from "../../process/credentials.ts";
import type { Lock, Question, Request, Result, Roles, Write } from "../../stages/types/index.ts";
import type { Flows, Host } from "../host/types.ts";
import { uncommittedFiles } from "./capture.ts";
import { runStep } from "./commands.ts";
import { consult, errored } from "./consult.ts";
import { checkGate, inspect, readChange } from "./derive.ts";
import { runTests } from "./tests.ts";
import { storeTree } from "./trees.ts";

/** Carries out one effect. It never rejects: a failure is a result like any other, for the stage to judge. */
export async function perform(
  { key, step, request }: Effect<Roles>,
  host: Host,
): Promise<{ result: Result; usage?: Usage }> {
  try {
    return "paid" in request
      ? await consult({ key, step, request }, host)
      : { result: await resultOf(step, request, host) };
  } catch (error) {
    return { result: errored(error, host) };
  }
}

const resultOf = (step: string, request: Exclude<Request, Question>, host: Host) =>
  match(request)
    .returnType<Promise<Result>>()
    .with({ type: "inspect" }, (asked) => inspect(asked, host.objects))
    .with({ type: "write" }, (asked) => write(asked, host))
    .with({ type: "test" }, (asked) => runTests(asked, host))
    .with({ type: "lock" }, (asked) => lock(asked, host))
    .with({ type: "run" }, (asked) => runStep(asked, host))
    .with({ type: "survey" }, () => survey(host))
    .with({ type: "check" }, (asked) =>
      asked.gate.type === "callback"
        ? (host.flows as Flows).check(step, asked.gate.name, asked.subject, host)
        : checkGate(asked.gate, asked),
    )
    .with({ type: "tick" }, async (asked) => (await import("../workflows/checklists.ts")).tickPlan(asked, host))
    .with({ type: "advance" }, (asked) => (host.flows as Flows).advance(asked, host))
    .exhaustive();

const putLog = (output: string, { objects, conceal }: Host) => objects.putText(redact(output, conceal));

async function write({ base, change }: Write, host: Host): Promise<Result> {
  return { type: "written", tree: await storeTree(host, base, await readChange(host.objects, change)) };
}

async function lock({ base, change, command, lockfiles, timeoutMs }: Lock, host: Host): Promise<Result> {
  const { objects, session, signal } = host;
  const tree = await storeTree(host, base, await readChange(objects, change));
  const { exitCode, output, files } = await session.run(
    { tree, command, setup: null, timeoutMs, network: true, collect: lockfiles },
    signal,
  );
  const stored = Array.from(files, ([path, bytes]) => ({ path, blob: objects.put(bytes) }));
  return { type: "locked", exitCode, log: putLog(output, host), files: stored };
}

async function survey({ session, objects }: Host): Promise<Result> {
  const changes = await uncommittedFiles(session);
  return { type: "surveyed", change: changes.length > 0 ? objects.putText(JSON.stringify(changes)) : null };
}
