import { realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { messageOf, Refusal } from "../refusal.ts";
import { parseReply } from "../review/replies.ts";
import { type Judgement, judgeChanges } from "../runtime/judge.ts";
import { decodeUserText, parseDocument, readUserFile } from "../runtime/settings/document.ts";
import { nearest } from "../schema/errors.ts";
import { oneLine } from "../text/display.ts";
import { counted } from "../text/figures.ts";
import { findRepository } from "../workspace/git/repository.ts";
import { stagedFile } from "../workspace/git/snapshot.ts";
import { viewPairings } from "./pairings.ts";
import { EXIT, type Terminal } from "./terminal.ts";

interface Flags {
  readonly plan: string;
  readonly base?: string;
  readonly staged?: boolean;
  readonly github?: boolean;
}

export async function review(terminal: Terminal, { plan: file, base, staged, github }: Flags): Promise<void> {
  const onDisk = readUserFile(file);
  const repository = await findRepository(".");
  const planFile = relative(repository.root, join(realpathSync(dirname(file)), basename(file)));
  // A commit is held to the plan that it holds.
  const plan = await readPlan((staged && (await stagedFile(repository, planFile))) || onDisk, file);
  const { pairings, ...judgement } = await judgeChanges(repository.root, plan, { base, staged, planFile });
  const { approved, findings, changed } = judgement;

  if (github) for (const finding of findings) terminal.progress(annotationOf(finding));
  const verdict = approved
    ? `✓ ${changed.length === 0 ? "Nothing has changed." : `Approved: ${counted(changed.length, "path")} changed, all within the plan.`}`
    : `✗ Rejected, with ${counted(findings.length, "finding")}.`;
  terminal.result({ status: approved ? "succeeded" : "rejected", ...judgement }, () =>
    [
      verdict,
      ...(changed.length > 0 || !approved ? viewPairings(pairings, terminal.columns) : []),
      ...findings.map(({ rule, message }) => `    ${rule}: ${oneLine(message)}`),
    ].join("\n"),
  );
  if (!approved) process.exitCode = EXIT.unsuccessful;
}

const PLAN_KEYS = ["summary", "paths", "docs"];

const inAnyCase = (key: string, value: unknown) =>
  key === "action" && typeof value === "string" ? value.trim().toLowerCase() : value;

/** A document with a plan's keys, or else a model's raw reply with such JSON in it. */
async function readPlan(bytes: Uint8Array, file: string): Promise<unknown> {
  const { document, fault } = await parseDocument(bytes, file).then(
    (parsed) => ({ document: Object(parsed), fault: null }),
    (error) => ({ document: {}, fault: messageOf(error) }),
  );
  const misspelt = Object.keys(document).find((key) => !PLAN_KEYS.includes(key) && nearest(key, PLAN_KEYS));
  if (misspelt)
    throw new Refusal(`${file}: unknown key "${misspelt}". Did you mean "${nearest(misspelt, PLAN_KEYS)}"?`);
  if ("paths" in document || "docs" in document) return JSON.parse(JSON.stringify(document), inAnyCase);
  const reply = parseReply("plan", decodeUserText(bytes, file));
  if ("value" in reply) return reply.value;
  throw new Refusal(fault ?? `${file} holds no plan. List what may change, as in "paths: [src/a.ts]".`);
}

const escaping = (special: RegExp) => (text: string) => text.replace(special, encodeURIComponent);
const [asMessage, asProperty] = [escaping(/[%\r\n]/g), escaping(/[%\r\n:,]/g)];

function annotationOf({ rule, path, message, line }: Judgement["findings"][number]): string {
  const properties = [path !== null && `file=${asProperty(path)}`, line && `line=${line}`, `title=${rule}`];
  return `::error ${properties.filter(Boolean).join(",")}::${asMessage(message)}`;
}
