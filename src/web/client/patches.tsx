import { useMemo, useState } from "preact/hooks";
import type { Patch, PatchLine } from "../../runtime/record/patches.ts";
import type { PatchPage } from "../api.ts";
import { useApi } from "./api.ts";
import { highlightLines } from "./highlight.tsx";
import { Pager } from "./paging.tsx";
import { type TabProps, When } from "./parts.tsx";

/** A longer file starts folded. */
const OPEN_LINES = 400;

/** Each version is coloured by itself, since a string or a comment that opens in one says nothing of the other. */
function colour(lines: readonly PatchLine[], path: string) {
  const version = (absent: PatchLine["kind"]) =>
    highlightLines(
      lines.map(({ kind, text }) => (kind === absent ? "" : text)),
      path,
    );
  const [old, now] = [version("added"), version("removed")];
  return lines.map(({ kind }, index) => (kind === "removed" ? old : now)[index]);
}

function Hunk({ lines, path }: { readonly lines: readonly PatchLine[]; readonly path: string }) {
  const coloured = useMemo(() => colour(lines, path), [lines]);
  return (
    <tbody>
      {lines.map(({ kind, old, now }, index) => (
        <tr key={`${old} ${now}`} class={kind}>
          <td>{old}</td>
          <td>{now}</td>
          <td>{coloured[index]}</td>
        </tr>
      ))}
    </tbody>
  );
}

function File({ patch: { path, how, hunks, counts, note } }: { readonly patch: Patch }) {
  const [isOpen, setOpen] = useState(hunks.flat().length <= OPEN_LINES);
  return (
    <details class="patch" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{path}</code> <span class="muted">{how}</span>{" "}
        {counts && (
          <>
            <span class="done mark">+{counts.added}</span> <span class="failed mark">−{counts.removed}</span>
          </>
        )}
      </summary>
      <table>
        {isOpen && hunks.map((hunk) => <Hunk key={`${hunk[0]?.old} ${hunk[0]?.now}`} lines={hunk} path={path} />)}
      </table>
      {note && <p class="muted">{note}</p>}
    </details>
  );
}

export function Patches({ path }: { readonly path: string }) {
  const [offset, setOffset] = useState(0);
  const size = 20;
  return (
    <When loaded={useApi<PatchPage>(`${path}?offset=${offset}&limit=${size}`)}>
      {({ patches, total }) => (
        <>
          {patches.map((patch) => (
            <File key={patch.path} patch={patch} />
          ))}
          {total === 0 && <p class="empty">No file changes.</p>}
          <Pager offset={offset} size={size} total={total} onTurn={setOffset} />
        </>
      )}
    </When>
  );
}

export function Change({ run }: TabProps) {
  if (run.writtenTree === null) return <p class="empty">No batch has been approved and written.</p>;
  return (
    <>
      {run.status !== "succeeded" && <p class="problem">This is the last approved batch. It is not delivered.</p>}
      <Patches key={`${run.writtenTree} ${run.tree}`} path={`runs/${run.id}/changes/written`} />
    </>
  );
}
