import { useRef, useState } from "preact/hooks";
import type { RunDetail } from "../detail.ts";
import { post } from "./api.ts";
import { nameOf, Problem } from "./parts.tsx";

/** Sends one order at a time, and follows the run that it leads to. */
function useSteering({ id }: RunDetail) {
  const [state, setState] = useState<{ isBusy: boolean; error?: string }>({ isBusy: false });
  async function steer(order: string, body?: object): Promise<void> {
    setState({ isBusy: true });
    try {
      const following = await post(`runs/${id}/${order}`, body);
      if (following !== id) location.hash = `#/${following}`;
      setState({ isBusy: false });
    } catch (error) {
      setState({ isBusy: false, error: (error as Error).message });
    }
  }
  return { ...state, steer };
}

function Fork({ run }: { readonly run: RunDetail }) {
  const { isBusy, error, steer } = useSteering(run);
  const dialog = useRef<HTMLDialogElement>(null);
  const [isOpen, setOpen] = useState(false);
  const points = run.attempts.filter(({ stage }) => stage !== "baseline" && stage !== "reporter");

  function open(): void {
    setOpen(true);
    dialog.current?.showModal();
  }

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    const point = points[Number(form.get("point"))];
    void steer("fork", {
      from: point?.id,
      attempt: point?.number,
      agent: String(form.get("agent")).trim() || undefined,
    });
  }

  return (
    <>
      <button type="button" disabled={points.length === 0} onClick={open}>
        Fork…
      </button>
      <dialog
        ref={dialog}
        aria-label="Fork this run"
        onClose={() => setOpen(false)}
        onKeyDown={(event) => event.stopPropagation()}
      >
        <form onSubmit={submit}>
          <h2>Fork this run</h2>
          <p class="muted">A new run keeps the work before a step, and does the rest again. That calls models.</p>
          <label>
            From
            <select name="point">
              {isOpen &&
                points.map((point, index) => (
                  <option key={nameOf(point)} value={index}>
                    {nameOf(point)}
                  </option>
                ))}
            </select>
          </label>
          <label>
            Agent
            <input name="agent" placeholder="as before" />
          </label>
          <Problem error={error} />
          <div class="buttons">
            <button type="submit" class="primary" disabled={isBusy}>
              Start the fork
            </button>
            <button type="button" onClick={() => dialog.current?.close()}>
              Close
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}

export function Actions({ run }: { readonly run: RunDetail }) {
  const { isBusy, error, steer } = useSteering(run);
  const order = (name: string, label: string) => (
    <button type="button" disabled={isBusy} onClick={() => steer(name)}>
      {label}
    </button>
  );
  return (
    <>
      <div class="buttons">
        {(run.resumable || run.isOrphaned) && order("resume", "Resume")}
        {run.endedAtMs === null && order("cancel", "Cancel")}
        <Fork run={run} />
      </div>
      <Problem error={error} />
    </>
  );
}

function Question({ run, asked: { step, question, to } }: { run: RunDetail; asked: RunDetail["waiting"][number] }) {
  const { isBusy, error, steer } = useSteering(run);
  const [note, setNote] = useState("");
  const answer = (isYes: boolean) => () =>
    steer("answer", { isYes, step, note: note || undefined, length: run.length });
  return (
    <section class="card question" aria-label={`The question of ${step}`}>
      <b>
        {step} asks{to && ` ${to}`}
      </b>
      <p>{question}</p>
      <div class="buttons">
        <button type="button" class="primary" disabled={isBusy} onClick={answer(true)}>
          Yes
        </button>
        <button type="button" disabled={isBusy} onClick={answer(false)}>
          No
        </button>
        <input
          aria-label="A note for later steps"
          placeholder="A note for later steps (optional)"
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
        />
      </div>
      <Problem error={error} />
    </section>
  );
}

export const Questions = ({ run }: { readonly run: RunDetail }) =>
  run.waiting.map((asked) => <Question key={asked.step + asked.question} run={run} asked={asked} />);
