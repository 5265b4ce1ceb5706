import { describe, expect, it } from "vitest";
import { scripted } from "../../src/index.ts";
import { mergeOpinions } from "../../src/review/panel.ts";
import { renderReport } from "../../src/runtime/report/markdown.ts";
import { orderOf, plan, proposal, put, review } from "../support/runs.ts";
import { check, item, markdown, play, yaml } from "../support/workflows.ts";

const BUILD = item("Build", "<!-- paths: a.js -->");
const built = (...contents) => contents.map((content) => proposal(put("a.js", content)));
const remark = (message, criterion) => ({ path: "a.js", message, criterion });
const POOR = review({ regressionSafety: 1 }, [remark("The limit is never checked", "regressionSafety")]);

describe("reviews in a row", () => {
  const workflow = markdown(BUILD, item("First", "<!-- role: reviewer -->"), item("Second", "<!-- role: reviewer -->"));

  it("send the change back to its author, and all see the mended one", async () => {
    const run = await play(workflow, {
      Build: built("2\n", "3\n"),
      First: [review(), review()],
      Second: [POOR, review()],
    });
    expect([orderOf(run), run.files["a.js"]]).toEqual(["Build First Second Build First Second tester reporter", "3\n"]);
    expect(run.model.said("Build", 2)).toContain("never checked");
  });

  it("are not asked twice about the same change", async () => {
    const run = await play(workflow, { Build: built("2\n", "2\n"), First: [POOR, review()] });
    expect([run.status, run.model.requests.map(({ step }) => step)]).toEqual(["rejected", ["Build", "First", "Build"]]);
  });

  it("decline a run that has nothing to review", async () => {
    expect((await play("comprehensive-review")).status).toBe("declined");
  });
});

describe("a panel", () => {
  const workflow = yaml([
    { id: "build", type: "agent", instruction: "Build", paths: ["a.js"] },
    { id: "judge", type: "review", dependsOn: ["build"], panel: ["x", "y", "z"] },
  ]);

  it("is asked all at once, and reports who found what, on each axis", async () => {
    const asked = [];
    const tamper = (response, { step }) =>
      step === "build"
        ? response
        : new Promise((resolve) => {
            if (asked.push(() => resolve(response)) === 3) for (const reply of asked) reply();
          });
    const script = {
      build: built("2\n"),
      "judge/x": [POOR],
      "judge/y": [
        review({}, [remark("The limit is never checked here"), remark("Callers break", "contractAdherence")]),
      ],
      judge: [review()],
    };
    const run = await play(workflow, script, { tamper });
    expect(run).toMatchObject({ status: "rejected", changed: [] });
    expect(run.model.said("judge/y")).not.toContain("never checked");
    expect(await renderReport(run.journal, run)).toMatch(
      /### Delivery.*Callers break \(found by y\).*### Engineering.*\| x \| y \| z \| Lowest.*regression safety \| 1 of 3 \| 3 of 3 \| 3 of 3 \| 1 of 3.*never checked \(found by x, y\)/s,
    );
  });

  it("approves nothing while a member fails, and resumes with that member alone", async () => {
    let isDown = true;
    const tamper = (response, { step }) =>
      step === "judge/y" && isDown ? { text: "Down", finish: "error" } : response;
    const stopped = await play(workflow, { build: built("2\n"), judge: [review()] }, { tamper });
    isDown = false;
    const { status, model } = await stopped.resume();
    expect([stopped.status, status, model.requests.slice(4).map(({ step }) => step)]).toEqual([
      "failed",
      "succeeded",
      ["judge/y"],
    ]);
  });

  it("can sit as the Senior Reviewer of the seven stages", async () => {
    const member = (name, ...replies) => ({ ...scripted({ "senior-reviewer": replies }), name });
    const steps = { "senior-reviewer": [member("x", review(), review()), member("y", POOR, review())] };
    const run = await play(
      undefined,
      { planner: [plan(["a.js"])], coder: built("2\n", "3\n") },
      { task: "Task", steps },
    );
    const round = "coder senior-reviewer senior-reviewer/x senior-reviewer/y";
    expect(orderOf(run)).toBe(`planner ${round} ${round} writer tester documenter reporter`);
    await expect(play(undefined, {}, { task: "Task", steps: { "senior-reviewer": ["x", "x"] } })).rejects.toThrow(
      "a name of its own",
    );
  });

  const agents = { one: { cli: "claude" }, two: { cli: "codex" } };
  it.each([
    [{ agents }, {}, ["claude", "codex"]],
    [{ agents, steps: { "senior-reviewer": ["two", "gemini"] } }, {}, ["codex", "gemini"]],
    [{ agents, steps: { "senior-reviewer": "two" } }, {}, ["codex"]],
    [{ agents }, { model: "gemini" }, ["gemini"]],
    [{ agents }, { model: "gemini", steps: { "senior-reviewer": ["one", "opencode"] } }, ["claude", "opencode"]],
    [{ defaultAgent: "gemini" }, {}, ["gemini"]],
  ])("of comprehensive-review is chosen by %j and %j", async (settings, casting, members) => {
    expect((await check("comprehensive-review", settings, casting)).steps[0].resolved).toEqual(members);
  });

  it.each([
    ["Line 12 may divide by zero", "line 12 may divide by zero!", 1],
    ["Line 12 may divide by zero", "Line 40 may divide by zero", 2],
    ["The name is unclear", "The loop never ends", 2],
    ["?", "?", 1],
  ])("takes %j and %j for %i", (first, second, count) => {
    const opinions = [first, second].map((message, member) => ({ member, ...review({}, [remark(message)]) }));
    expect(mergeOpinions(opinions).remarks).toHaveLength(count);
  });
});

describe("a step that is only named like a review", () => {
  const build = item("Build", "<!-- paths: a.js -->");
  const IDLE = expect.stringContaining('Nothing that "Review" finds can stop the run');

  it("is warned of, by check and by run, unless something can act on what it says", async () => {
    const warnings = async (...steps) => (await check(markdown(...steps))).warnings;
    expect(await warnings(build, item("Review"))).toEqual([IDLE]);
    expect(await warnings(build, item("Review", "<!-- gate: verdict -->"))).toEqual([]);
    expect(await warnings(build, item("Review"), item("Mend"))).toEqual([]);
    expect(await warnings(build, item("Review"), item("Agree", "<!-- role: human -->"))).toEqual([]);
    expect(await warnings(item("Review"))).toEqual([]);
    expect((await play(markdown(build, item("Review")), { Build: ["Done"], Review: ["No"] })).notices).toContainEqual(
      IDLE,
    );
  });

  it("cannot be ticked off by the step that it is to review", async () => {
    const ticked = proposal(put("{@artifacts_path}/plan.md", "### [x] Step: Build\n### [x] Step: Review\n"));
    const run = await play(markdown(item("Build"), item("Review")), { Build: [ticked, "Sorry"], Review: ["Fine"] });
    expect([run.outputOf("Review"), run.dropped]).toEqual(["Fine", []]);
  });
});

it("warns a run too of a gate that its own negation passes", async () => {
  const gate = "<!-- gate: { type: output_contains, value: APPROVED } -->";
  const { notices } = await play(markdown(item("Judge", gate)), { Judge: ["NOT APPROVED"] });
  expect(notices).toContainEqual(expect.stringContaining("also matches its negation"));
});
