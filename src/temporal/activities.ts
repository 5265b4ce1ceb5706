import { ApplicationFailure, Context } from "@temporalio/activity";
import type { Effect } from "../kernel/types.ts";
import { redact, separateCredentials } from "../process/credentials.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { errored } from "../runtime/consult.ts";
import { digestOf } from "../runtime/history.ts";
import { confine, setUp } from "../runtime/host.ts";
import { perform } from "../runtime/perform.ts";
import type { Host } from "../runtime/types.ts";
import type { Roles } from "../stages/types.ts";
import { Courier, type Link } from "./courier.ts";
import { Desk } from "./desk.ts";
import { extendLedger, shipmentOf } from "./ledger.ts";
import { Past } from "./past.ts";
import { isSlow, needsHistory, runsFlowCode } from "./routing.ts";
import { type Premises, type Seated, Station } from "./station.ts";
import type { Activities, Ledger, Performed, Whereabouts } from "./types.ts";

const HEARTBEAT_MS = 1000;
const IDLE_MS = 2 * 60_000;
const OUTCOME = "outcome.json";

/** A worker's part in one run under one kit. It is only a cache: any other worker can make the same. */
class Engagement {
  readonly #premises: Premises;
  readonly #courier: Courier;
  readonly #past = new Past();
  #station: Station | undefined;
  #desk: Desk | undefined;
  /** The bodies of a run's flows take one turn at a time. */
  #turn: Promise<unknown> = Promise.resolve();

  constructor(premises: Premises, courier: Courier) {
    this.#premises = premises;
    this.#courier = courier;
  }

  close = () => this.#desk?.close();

  async prepare(whereabouts: Whereabouts, signal: AbortSignal): Promise<string | null> {
    const station = await this.#arrive(whereabouts);
    const { kit } = station;
    try {
      await station.seat(signal, async (seated) => {
        await confine(seated, seated.cast, { ...kit, wasReal: whereabouts.isReal });
        await setUp(seated, kit.commands, kit.snapshot);
      });
      return null;
    } catch (error) {
      if (error instanceof Refusal) return error.message;
      throw error;
    }
  }

  /** The outcome is on the remote before Temporal hears of it, so work that was finished is never done again. */
  async perform(effect: Effect<Roles>, whereabouts: Whereabouts, attempt: number, signal: AbortSignal) {
    const courier = this.#courier;
    const station = await this.#arrive(whereabouts);
    const name = `parcel-${digestOf(effect.key)}`;
    const [stored] = attempt > 1 ? await courier.find(name) : [];
    if (stored) {
      await courier.receive([stored.commit]);
      return { ...JSON.parse((await courier.readFile(stored.commit, OUTCOME)).toString()), parcel: stored };
    }
    if (attempt > 1 && "paid" in effect.request)
      throw ApplicationFailure.nonRetryable("The one that made the call was lost, or was cut off from Temporal.");
    if (needsHistory(effect)) await this.#past.catchUp(courier, whereabouts);

    return station.seat(signal, async (seated): Promise<Performed> => {
      const outcome = await this.#carryOut(effect, station, { ...seated, signal }, whereabouts);
      // What was only cut short is no outcome.
      if (outcome.result.type === "errored") signal.throwIfAborted();
      const { touched: objects } = seated.objects;
      const performed = { ...outcome, objects: [...objects.keys()] };
      const { anchor } = station.kit;
      const trees = await Promise.all([...seated.kept].map((tree) => courier.commit(tree, [anchor])));
      const commit = await courier.pack("Parcel", { files: { [OUTCOME]: performed }, objects, parents: trees });
      await courier.send([{ name, commit }]);
      return { ...performed, parcel: { name, commit } };
    });
  }

  async record({ kit, ledger, parcels, unrecorded }: Whereabouts): Promise<Ledger> {
    const needed = [kit, ...parcels.map(({ commit }) => commit)];
    await this.#courier.receive([ledger.commit, ...needed]);
    const next = await extendLedger(this.#courier, ledger, unrecorded, needed);
    const spent = [shipmentOf(ledger), ...parcels].map(({ name }) => name);
    await this.#courier.send([shipmentOf(next)], spent);
    return next;
  }

  async #arrive({ kit, ledger, parcels }: Whereabouts): Promise<Station> {
    await this.#courier.receive([kit, ledger.commit, ...parcels.map(({ commit }) => commit)]);
    this.#station ??= await Station.open(this.#premises, this.#courier, kit);
    return this.#station;
  }

  async #carryOut(
    effect: Effect<Roles>,
    station: Station,
    seated: Seated & Pick<Host, "signal">,
    { run, isReal }: Whereabouts,
  ): ReturnType<typeof perform> {
    const host: Host = { ...seated, run, flows: undefined, tested: new Map(this.#past.tested) };
    try {
      if (runsFlowCode(effect)) return await this.#atDesk(effect, station, host);
      const cast = isSlow(effect) ? await confine(seated, seated.cast, { ...station.kit, wasReal: isReal }) : host.cast;
      return await perform(effect, { ...host, cast });
    } catch (error) {
      return { result: errored(error, host) };
    }
  }

  #atDesk(effect: Effect<Roles>, station: Station, host: Host): ReturnType<typeof perform> {
    const leave = () => {
      this.#desk?.close();
      this.#desk = undefined;
    };
    const turn = this.#turn.then(async () => {
      if (!this.#desk?.isSound(effect, this.#past)) leave();
      this.#desk ??= await Desk.open(station, host.run, this.#past.entries);
      return this.#desk.perform(effect, this.#past, host);
    });
    this.#turn = turn.catch(leave);
    return turn;
  }
}

export function createActivities(premises: Premises, link: Link): Activities {
  const { conceal } = separateCredentials(process.env);
  const engagements = new Map<string, { engagement: Engagement; users: number; expiry?: NodeJS.Timeout }>();

  async function engaged<T>(
    { run, kit }: Whereabouts,
    work: (engagement: Engagement, context: Context) => Promise<T>,
  ): Promise<T> {
    const key = `${run} ${kit}`;
    const held = engagements.get(key) ?? { engagement: new Engagement(premises, new Courier(link, run)), users: 0 };
    engagements.set(key, held);
    clearTimeout(held.expiry);
    held.users += 1;
    const context = Context.current();
    const pulse = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await work(held.engagement, context);
    } catch (error) {
      if (error instanceof ApplicationFailure || context.cancellationSignal.aborted) throw error;
      // The message goes into Temporal's history.
      throw ApplicationFailure.retryable(redact(messageOf(error), conceal));
    } finally {
      clearInterval(pulse);
      const forget = () => engagements.delete(key) && held.engagement.close();
      if (--held.users === 0) held.expiry = setTimeout(forget, IDLE_MS).unref();
    }
  }

  return {
    prepare: (whereabouts) =>
      engaged(whereabouts, (engagement, context) => engagement.prepare(whereabouts, context.cancellationSignal)),
    perform: (effect, whereabouts) =>
      engaged(whereabouts, (engagement, { info, cancellationSignal }) =>
        engagement.perform(effect, whereabouts, info.attempt, cancellationSignal),
      ),
    record: (whereabouts) => engaged(whereabouts, (engagement) => engagement.record(whereabouts)),
  };
}
