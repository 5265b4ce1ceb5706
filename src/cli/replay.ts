import { statSync } from "node:fs";
import { exportRun, type ReplayResult, replay } from "../runtime/replay.ts";
import { decodeUserText, readUserFile } from "../runtime/settings/document.ts";
import { oneLine } from "../text/display.ts";
import { counted } from "../text/figures.ts";
import { EXIT, type Terminal } from "./terminal.ts";
import { atRun, type VenueFlags } from "./venue.ts";

export const exportRecording = (terminal: Terminal, reference: string, flags: VenueFlags) =>
  atRun(reference, flags, async ({ journal, run }) => {
    const recording = await exportRun(journal, run.id);
    terminal.data(terminal.wantsJson ? `[\n${recording.trimEnd().replaceAll("\n", ",\n")}\n]\n` : recording);
  });

async function recordingOf(source: string): Promise<string> {
  const isRun = /^(?:last|[\da-f]+)$/i.test(source) && !statSync(source, { throwIfNoEntry: false })?.isFile();
  if (isRun) return atRun(source, {}, ({ journal, run }) => exportRun(journal, run.id));
  // "export --json" writes the same lines as one array.
  return decodeUserText(readUserFile(source), source).replace(/^\[\s*$|,\s*$|^\]\s*$/gm, "");
}

function viewReplay(source: string, { status, reason, tree, withheld }: ReplayResult): string {
  const verdict =
    status === "diverged"
      ? `✗ ${source} diverged. ${oneLine(reason ?? "")}`
      : `✓ ${source} replays to the same decisions: ${status}${tree ? `, tree ${tree}` : ""}`;
  if (withheld.length === 0) return verdict;
  return `${verdict}\n    ${counted(withheld.length, "object")} withheld for holding a secret. What rests on that was taken as recorded.`;
}

export async function replayAll(terminal: Terminal, sources: readonly string[]): Promise<void> {
  const results: (ReplayResult & { source: string })[] = [];
  for (const source of sources) results.push({ ...(await replay(await recordingOf(source), source)), source });
  terminal.result(results.length === 1 ? results[0] : results, () =>
    results.map((result) => viewReplay(result.source, result)).join("\n"),
  );
  if (results.some(({ status }) => status === "diverged")) process.exitCode = EXIT.unsuccessful;
}
