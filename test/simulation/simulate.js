// Drives the real runtime through one seed twice, unbroken and under faults, and checks that it makes no difference.
import assert from "node:assert/strict";
import {
  answerRun,
  exportRun,
  initialState,
  memoryJournal,
  memoryWorkspace,
  readRun,
  replay,
  resumeRun,
  runWorkflow,
  step,
} from "../../dist/index.js";
import { Timeout } from "../../dist/runtime/effects/deadline.js";
import { FILES, randomFrom, worldFor } from "./world.js";

const FAULT = "Injected fault";
const MAX_LIVES = 1000;
const FAULT_RATE = 0.08;

/** A model, a workspace and a journal that misbehave if `random` is given, and that keep account of all that they do. */
function surroundingsOf(world, random) {
  const journal = memoryJournal();
  const seen = { calls: [], tested: new Set(), faults: {} };
  let host = new AbortController();
  let stored = 0;
  const strikes = (kind) => {
    const does = random && random() < FAULT_RATE;
    if (does) seen.faults[kind] = (seen.faults[kind] ?? 0) + 1;
    return does;
  };
  // Results overtake one another by waiting for different numbers of turns.
  async function dawdle() {
    for (let turns = random ? random() * 40 : 0; turns > 1; turns--) await null;
  }

  async function complete({ step, call }) {
    seen.calls.push({ step, call, stored });
    await dawdle();
    if (strikes("model timeout")) throw new Timeout(FAULT);
    if (strikes("model error")) return { text: FAULT, finish: "error", usage: { costUsd: 0 } };
    if (strikes("cancel")) host.abort();
    return { text: world.reply(step, call), finish: "stop", usage: { costUsd: 1 } };
  }

  async function shell(command, files) {
    await dawdle();
    if (strikes("command error")) throw new Error(FAULT);
    if (strikes("cancel")) host.abort();
    const [verb, path, text] = command.split(" ");
    if (verb !== "test")
      return strikes("command timeout")
        ? { exitCode: null }
        : { exitCode: 0, output: path, files: verb === "put" ? { [path]: `${text}\n` } : {} };
    if (world.passes(files)) seen.tested.add(JSON.stringify(files));
    return { exitCode: world.passes(files) ? 0 : 1 };
  }

  const files = memoryWorkspace(FILES, { shell });
  async function open() {
    const session = await files.open();
    const keep = (...given) =>
      stored > 0 && strikes("write error") ? Promise.reject(new Error(FAULT)) : session.keep(...given);
    return { ...session, keep };
  }

  // The host dies after every append that moves the run on, and now and then just before one.
  async function append(appendage) {
    const moves = appendage.entries.some(({ event }) => event.type !== "run-resumed");
    if (stored > 0 && moves && strikes("journal error")) throw new Error(FAULT);
    await journal.append(appendage);
    stored += appendage.entries.length;
    if (!random || !moves) return;
    seen.faults.crash = (seen.faults.crash ?? 0) + 1;
    throw new Error(FAULT);
  }

  function options() {
    host = new AbortController();
    const { workflow } = world;
    return {
      workflow,
      model: { complete },
      workspace: { open },
      journal: { ...journal, append },
      env: {},
      signal: host.signal,
    };
  }
  return { options, journal, files, seen };
}

const isInjected = ({ status, reason }) => status === "canceled" || /Injected fault|did not end within/.test(reason);

/** Does what a patient user would: answers each question, and resumes after each fault. */
async function seeThrough(world, random) {
  const surroundings = surroundingsOf(world, random);
  const { options, journal } = surroundings;
  let next = () => runWorkflow({ task: "Task", approvePlan: world.approvePlan, ...options() });
  for (let life = 0; life < MAX_LIVES; life++) {
    const run = await next().catch((error) =>
      error.message.includes(FAULT) || error.name === "AbortError" ? null : Promise.reject(error),
    );
    const { status, reason, waiting } = run ?? (await readRun(journal, "last"));
    if (status === "waiting")
      next = () => answerRun("last", { isYes: world.saysYes(waiting[0].step), step: waiting[0].step }, options());
    else if (status === "running" || isInjected({ status, reason })) next = () => resumeRun("last", options());
    else return { ...surroundings, run: await readRun(journal, "last") };
  }
  throw new Error(`The run did not end in ${MAX_LIVES} lives.`);
}

const outcomeOf = ({ status, reason, changed, tree, tests, output, writtenTree }) => ({
  status,
  reason,
  changed,
  tree,
  tests,
  output,
  writtenTree,
});

async function checkDelivery(world, { run, files, seen }) {
  if (run.status !== "succeeded") return assert.deepEqual([run.changed, run.tree], [[], null]);
  const delivered = await files.files(run.tree);
  const plans = run.steps.flatMap(({ stage, outcome, output }) =>
    stage === "planner" && outcome === "done" ? [...output.paths, ...output.docs] : [],
  );
  const permitted = [...world.declared, ...plans.map(({ path }) => path)];
  const differing = Object.keys({ ...FILES, ...delivered }).filter((path) => delivered[path] !== FILES[path]);
  assert.deepEqual(run.changed, differing.sort(), "The result misstates the change.");
  assert.deepEqual(
    differing.filter((path) => !permitted.includes(path)),
    [],
    "Something unplanned was delivered.",
  );
  assert(
    differing.length === 0 || seen.tested.has(JSON.stringify(delivered)),
    "The delivered tree never passed the tests.",
  );
}

/** Deciding the journal again, with an earlier event sent once more before each, must come to the same state. */
function checkRepeats({ run, seen }, entries, random) {
  const questions = new Map();
  const answeredAt = new Map();
  let state = initialState;
  for (const [position, { event }] of entries.entries()) {
    const repeated = entries[Math.floor(random() * position)].event;
    // Only a cancellation means something the second time.
    if (position > 0 && repeated.type !== "run-canceled")
      assert.equal(step(state, repeated).state, state, "A repeated event had an effect.");
    if (event.result?.reply) answeredAt.set(questions.get(event.key), position);
    const transition = step(state, event);
    for (const { key, step: id, request } of transition.effects)
      questions.set(key, `${id.replace(/#0$/, "")} ${request.call}`);
    state = transition.state;
  }
  const again = seen.calls.filter(
    ({ step: id, call, stored }) => stored > (answeredAt.get(`${id} ${call}`) ?? Infinity),
  );
  assert.deepEqual(again, [], "A call was made again after its reply was recorded.");
  const recordedCalls = entries.filter(({ event }) => event.usage).length;
  assert(run.costUsd === null || recordedCalls === seen.calls.length, "A lost call is not shown as an unknown cost.");
}

/** Resolves to what the seed exercised. A failure names the seed. */
export async function simulate(seed) {
  try {
    const world = worldFor(seed);
    const random = randomFrom(seed, "faults");
    const [unbroken, broken] = [await seeThrough(world), await seeThrough(world, random)];
    const { run, journal, seen } = broken;
    assert.deepEqual(outcomeOf(run), outcomeOf(unbroken.run), "The outcome is not that of an unbroken run.");
    await checkDelivery(world, broken);
    checkRepeats(broken, await journal.read(run.id), random);
    assert.deepEqual(await replay(await exportRun(journal, run.id)), { ...run, withheld: [] }, "The replay differs.");
    return { [world.format]: 1, [run.status]: 1, ...seen.faults };
  } catch (cause) {
    throw new Error(`Seed ${seed} fails. See it with: node test/simulation/run.js ${seed} 1\n${cause.message}`, {
      cause,
    });
  }
}

export async function simulateMany(first, count) {
  const totals = {};
  for (let seed = first; seed < first + count; seed++) {
    for (const [name, times] of Object.entries(await simulate(seed))) totals[name] = (totals[name] ?? 0) + times;
  }
  return totals;
}
