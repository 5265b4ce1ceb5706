/// <reference types="node" preserve="true" />

// Running, reading, applying and replaying.

// What a run is plugged into.
export { durableJournal } from "./journal/durable.ts";
export { memoryJournal } from "./journal/memory.ts";
export type { Journal } from "./journal/types.ts";
// The pure core.
export { createStep, initialState } from "./kernel/step.ts";
export type { Decision, Effect, Finding, RunEvent, RunState, Stage } from "./kernel/types.ts";
export { type Script, scripted } from "./models/scripted.ts";
export type { Message, ModelAdapter, ModelRequest, ModelResponse } from "./models/types.ts";
export { Refusal } from "./refusal.ts";
export type { Plan } from "./review/plan.ts";
export { type BatchUnderReview, reviewBatch } from "./review/rules.ts";
export type { PathFacts } from "./review/types.ts";
export { type ApplyOptions, type ApplyResult, applyRun } from "./runtime/deliver.ts";
export type { Progress } from "./runtime/progress.ts";
export { exportRun, type ReplayResult, replay } from "./runtime/replay.ts";
export { type ResumeOptions, resumeRun } from "./runtime/resume.ts";
export { type RunOptions, runWorkflow } from "./runtime/run.ts";
export { readRun } from "./runtime/stored.ts";
export type { RunResult, StepRecord } from "./runtime/summary.ts";
export { coder } from "./stages/coder.ts";
export { documenter } from "./stages/documenter.ts";
export { planner } from "./stages/planner.ts";
export { reporter } from "./stages/reporter.ts";
export { seniorReviewer } from "./stages/senior-reviewer.ts";
export { tester } from "./stages/tester.ts";
export type { Roles } from "./stages/types.ts";
export { step } from "./stages/workflow.ts";
export { writer } from "./stages/writer.ts";
export { Conflict } from "./workspace/git/apply.ts";
export { gitWorkspace } from "./workspace/git/workspace.ts";
export { type MemoryFiles, type MemoryShell, memoryWorkspace } from "./workspace/memory.ts";
export type { Workspace } from "./workspace/types.ts";
