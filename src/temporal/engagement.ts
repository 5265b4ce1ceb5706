import { setTimeout } from "node:timers/promises";
import type { Effect } from "../kernel/types.ts";
import { messageOf, Refusal } from "../refusal.ts";
import { errored } from "../runtime/effects/consult.ts";
import { perform } from "../runtime/effects/perform.ts";
import { confine, setUp } from "../runtime/host/precautions.ts";
import type { Host } from "../runtime/host/types.ts";
import { digestOf } from "../runtime/ids.ts";
import type { Roles } from "../stages/types/index.ts";
import type { Courier } from "./courier.ts";
import { Desk } from "./desk.ts";
import { extendLedger, shipmentOf } from "./ledger.ts";
import { Past } from "./past.ts";
import { isSlow, needsHistory, runsFlowCode } from "./routing.ts";
import { type Premises, type Seated, Station } from "./station.ts";
import type { Ledger, Performed, Shipment, Whereabouts } from "./types.ts";

const OUTCOME = "outcome.json";
/** How long finished work waits for a remote that does not take it. */
const PATIENCE_MS = 10 * 60_000;
const PAUSE_MS = 2000;

export interface Errand {
  readonly effect: Effect<Roles>;
  readonly whereabouts: Whereabouts;
  /** An earlier attempt at it ended without an answer. */
  readonly isRepeat: boolean;
}

/** A worker's part in one run under one kit. It is only a cache: any other worker can make the same. */
export class Engagement {
  readonly #premises: Premises;
  readonly #courier: Courier;
  readonly #past = new Past();
  #station: Station | undefined;
  #desk: Promise<Desk> | undefined;

  constructor(premises: Premises, courier: Courier) {
    this.#premises = premises;
    this.#courier = courier;
  }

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

  /**
   * The outcome is on the remote before Temporal hears of it, so work that was finished is never done again. Resolves to
   * null for a model call that an earlier attempt may have made, since only the kernel repeats those.
   */
  async perform({ effect, whereabouts, isRepeat }: Errand, signal: AbortSignal): Promise<Performed | null> {
    const courier = this.#courier;
    const station = await this.#arrive(whereabouts);
    const name = `parcel-${digestOf(effect.key)}`;
    const [stored] = isRepeat ? await courier.find(name) : [];
    if (stored) {
      return { ...JSON.parse((await courier.readFile(stored.commit, OUTCOME)).toString()), parcel: stored };
    }
    if (isRepeat && "paid" in effect.request) return null;
    if (needsHistory(effect)) await this.#past.catchUp(courier, whereabouts);

    return station.seat(signal, async (seated) => {
      const outcome = await this.#carryOut(effect, station, { ...seated, signal }, whereabouts);
      // What was only cut short is no outcome.
      if (outcome.result.type === "errored") signal.throwIfAborted();
      const { touched: objects } = seated.objects;
      const performed = { ...outcome, objects: [...objects.keys()] };
      const trees = await Promise.all([...seated.kept].map((tree) => courier.commit(tree, [station.kit.anchor])));
      const commit = await courier.pack("Parcel", { files: { [OUTCOME]: performed }, objects, parents: trees });
      const message = await this.#deliver({ name, commit }, signal);
      if (message === null) return { ...performed, parcel: { name, commit } };
      return { ...outcome, result: { type: "errored", message }, objects: [] };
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
      if (runsFlowCode(effect)) {
        this.#desk ??= Desk.open(station, run, this.#past);
        return await (await this.#desk).perform(effect, host);
      }
      const cast = isSlow(effect) ? await confine(seated, seated.cast, { ...station.kit, wasReal: isReal }) : host.cast;
      return await perform(effect, { ...host, cast });
    } catch (error) {
      return { result: errored(error, host) };
    }
  }

  /** Resolves to why the remote would not take it, or null. */
  async #deliver(parcel: Shipment, signal: AbortSignal): Promise<string | null> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await setTimeout(PAUSE_MS, null, { signal })) {
      const failure = await this.#courier.send([parcel]).then(() => null, messageOf);
      if (failure === null || Date.now() > deadline) return failure;
      this.#premises.notify(failure);
    }
  }
}
