import { redact } from "../../process/credentials.ts";
import type { ResultOf, Test } from "../../stages/types/index.ts";
import type { Host } from "../host/types.ts";
import { digestOf } from "../ids.ts";
import type { Exchange, History } from "../record/history.ts";
import { readChange } from "./derive.ts";
import { storeTree } from "./trees.ts";

const keyOf = (tree: string | undefined, { command, setup }: Test) => digestOf([tree, command, setup]);

export function noteTested(tested: Host["tested"], { request, result }: Pick<Exchange, "request" | "result">): void {
  if (request.type === "test" && result.type === "tested" && result.exitCode !== null)
    tested.set(keyOf(result.tree, request), result);
}

/** A failure is not carried over to a new host, since its cause may be what the user has just mended. */
export function forgetFailures(tested: Host["tested"]): void {
  for (const [key, { exitCode }] of tested) if (exitCode !== 0) tested.delete(key);
}

export function passedIn({ exchanges }: History): Host["tested"] {
  const tested: Host["tested"] = new Map();
  for (const exchange of exchanges) noteTested(tested, exchange);
  forgetFailures(tested);
  return tested;
}

/** A tree is not tested twice by the same command. Asking again would only give a flaky test a second roll. */
export async function runTests(request: Test, host: Host): Promise<ResultOf<"tested">> {
  const { revert, command, setup, timeoutMs } = request;
  const tree = revert ? await revertedTree(host, request.tree, revert) : request.tree;
  const known = host.tested.get(keyOf(tree, request));
  if (known) return known;
  const { exitCode, output } = await host.session.run(
    { tree, command, setup, timeoutMs, network: false, collect: [] },
    host.signal,
  );
  const result = { type: "tested", tree, exitCode, log: host.objects.putText(redact(output, host.conceal)) } as const;
  noteTested(host.tested, { request, result });
  return result;
}

async function revertedTree(host: Host, tree: string, { change, paths }: NonNullable<Test["revert"]>): Promise<string> {
  const reverted = new Set(paths);
  const changes = (await readChange(host.objects, change)).filter(({ path }) => reverted.has(path));
  const undoing = changes.map(({ path, before }) => ({ path, after: before }));
  return storeTree({ ...host, objects: host.objects.fork() }, tree, undoing);
}
