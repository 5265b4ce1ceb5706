import type { Entry } from "../journal/types.ts";
import { isOpenKey } from "../kernel/step.ts";
import { Refusal } from "../refusal.ts";
import type { Commission } from "../runtime/host/carry-on.ts";
import { Busy } from "../runtime/host/claims.ts";
import type { Arrival } from "../runtime/host/loop.ts";
import type { History } from "../runtime/record/history.ts";
import { launchOf } from "../runtime/record/launch.ts";
import { titleOf } from "../runtime/record/outcomes.ts";
import { Summary } from "../runtime/record/summary.ts";
import type { Roles } from "../stages/types/index.ts";
import { step } from "../stages/workflow.ts";
import { packKit } from "./kit.ts";
import { extendLedger, shipmentOf } from "./ledger.ts";
import type { Mirror } from "./mirror.ts";
import type { Terms } from "./types.ts";

export const overtaken = (run: string) =>
  new Busy(`Someone else has just taken run ${run} further. See how it stands with "planbound status ${run}".`);

/** A run that waits is signalled. Any other gets a workflow, with its first events decided here so that no worker need be up. */
export async function submit(mirror: Mirror, history: History, first: readonly Arrival[], commission: Commission) {
  const { run, courier, service } = mirror;
  const earlier = history.entries.length > 0 ? await mirror.refresh() : undefined;
  // A wrong namespace or key must show before the user's files are pushed anywhere.
  if (!earlier) await service.look(run);
  if (earlier && !earlier.ledger) throw new Refusal(`Neither Temporal nor the git remote has run ${run} any more.`);
  if (earlier?.isOpen && history.state.status === "running")
    throw new Busy(`Run ${run} is going on in Temporal. Wait for it, or use "planbound cancel ${run}".`);
  if (mirror.entries.length > history.entries.length) throw overtaken(run);

  const { state, entries, unstarted } = decide(history, first);
  const [{ runsCommands, copy }, { commands }] = [commission.precautions, state.work];
  const objects = new Map(first.flatMap((arrival) => [...(arrival.objects ?? [])]));
  const commit = await packKit(
    courier,
    commission,
    { launch: launchOf(entries), commands, runsCommands, copy },
    objects,
  );
  const kit = { name: `kit-${commit}`, commit };
  const terms = termsOf(commit, commission);

  if (earlier?.isOpen) {
    await courier.send([kit]);
    const arrivals = entries.map(({ event, objects }) => ({ event, objects }));
    if (!(await service.deliver(run, { terms, arrivals }))) throw overtaken(run);
  } else {
    const ledger = await extendLedger(courier, earlier?.ledger, entries, [commit]);
    await courier.send([kit, shipmentOf(ledger)]);
    const { task, startedAtMs } = new Summary([...history.entries, ...entries]).result();
    const memo = { task: titleOf(task), startedAtMs, status: state.status, ledger };
    const needsSetup = runsCommands && commands.setup !== null && history.exchanges.length === 0;
    if (!(await service.start({ run, terms, state, unstarted, ledger, needsSetup }, memo))) throw overtaken(run);
    await mirror.catchUp(ledger);
  }
  return { terms, unstarted };
}

function decide(history: History, arrivals: readonly Arrival[]) {
  let { state, unanswered } = history;
  const entries = arrivals.map(({ event, objects = new Map() }): Entry<Roles> => {
    const transition = step(state, event);
    [state, unanswered] = [transition.state, [...unanswered, ...transition.effects]];
    return { event, decisions: transition.decisions, objects: [...objects.keys()] };
  });
  return { state, entries, unstarted: unanswered.filter(({ key }) => isOpenKey(state, key)) };
}

function termsOf(kit: string, { cast, config, precautions }: Commission): Terms {
  // The rest of a preset stays out of Temporal's history, since its arguments may hold a credential.
  const agents = Object.entries(config.agents ?? {}).map(([name, { taskQueue }]) => [name, { taskQueue }]);
  return {
    kit,
    isReal: cast.isReal || precautions.wasReal,
    casting: cast.stored,
    config: { defaultAgent: config.defaultAgent, steps: config.steps, agents: Object.fromEntries(agents) },
  };
}
