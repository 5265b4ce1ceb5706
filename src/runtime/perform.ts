import { match, P } from "ts-pattern";
import type { Usage } from "../kernel/budget.ts";
import type { Effect } from "../kernel/types.ts";
import { writeTree } from "../objects/tree.ts";
import { redact } from "../process/credentials.ts";
import type { Lock, Result, Roles, Test, Write } from "../stages/types.ts";
import { consult, errored } from "./consult.ts";
import { inspect, readChange } from "./derive.ts";
import type { Host } from "./types.ts";

/** Carries out one effect. It never rejects: a failure is a result like any other, for the stage to judge. */
export async function perform(
  { step, request }: Effect<Roles>,
  host: Host,
): Promise<{ result: Result; usage?: Usage }> {
  const { objects } = host;
  try {
    return await match(request)
      .with({ type: P.union("plan", "code", "score", "document") }, (question) => consult(step, question, host))
      .with({ type: "inspect" }, async (asked) => ({ result: await inspect(asked, objects) }))
      .with({ type: "write" }, async (asked) => ({ result: await write(asked, host) }))
      .with({ type: "test" }, async (asked) => ({ result: await test(asked, host) }))
      .with({ type: "lock" }, async (asked) => ({ result: await lock(asked, host) }))
      .exhaustive();
  } catch (error) {
    return { result: errored(error, host) };
  }
}

const putLog = (output: string, { objects, conceal }: Host) => objects.putText(redact(output, conceal));

async function storeTree({ run, session, objects }: Host, base: string, changes: Parameters<typeof writeTree>[2]) {
  const tree = await writeTree(objects, base, changes);
  await objects.load(changes.flatMap(({ after }) => after?.id ?? []));
  const written = changes.filter(({ after }) => after).map(({ path }) => path);
  await session.keep(run, tree, objects.touched, written);
  return tree;
}

async function write({ base, change }: Write, host: Host): Promise<Result> {
  return { type: "written", tree: await storeTree(host, base, await readChange(host.objects, change)) };
}

async function test({ tree, revert, command, setup, timeoutMs }: Test, host: Host): Promise<Result> {
  const job = {
    tree: revert ? await revertedTree(host, tree, revert) : tree,
    command,
    setup,
    timeoutMs,
    network: false,
    collect: [],
  };
  const { exitCode, output } = await host.session.run(job, host.signal);
  return { type: "tested", exitCode, log: putLog(output, host) };
}

async function revertedTree(host: Host, tree: string, { change, paths }: NonNullable<Test["revert"]>): Promise<string> {
  const reverted = new Set(paths);
  const changes = (await readChange(host.objects, change)).filter(({ path }) => reverted.has(path));
  const undoing = changes.map(({ path, before }) => ({ path, after: before }));
  return storeTree({ ...host, objects: host.objects.fork() }, tree, undoing);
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
