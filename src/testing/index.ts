export { adapterContract } from "./adapter-contract.ts";
export { eventSequences } from "./events.ts";
export { hostileModels } from "./models.ts";
export { changes, paths, plans, projects, proposals, reviews, scenarios, texts } from "./replies.ts";
