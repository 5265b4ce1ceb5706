import type { Journal } from "../../journal/types.ts";
import type { Message } from "../../models/types.ts";
import { hashNameOf, ObjectStore } from "../../objects/store.ts";
import { writeTree } from "../../objects/tree.ts";
import { type Conceal, redact } from "../../process/credentials.ts";
import { blobsOf } from "../../review/whole-change.ts";
import type { Question } from "../../stages/types/index.ts";
import { Git } from "../../workspace/git/git.ts";
import { readObjects } from "../../workspace/git/objects.ts";
import { asFiles } from "../effects/artifacts.ts";
import { readChange } from "../effects/derive.ts";
import { preparePrompt } from "../prompt/messages.ts";
import { filesOf, patchOf } from "./patches.ts";
import { withJournaled } from "./stored.ts";
import type { Errand, Trace } from "./trace.ts";

/** The bulky content of a stored run, read for a person: from its journal, or else from its repository. */
export class Archive {
  readonly #trace: Trace;
  readonly #objects: ObjectStore;
  readonly #conceal: Conceal;

  constructor(trace: Trace, { journal, root }: { readonly journal: Journal; readonly root: string }, conceal: Conceal) {
    const { id, base } = trace.summary.result();
    const fetch = withJournaled((ids) => readObjects(new Git(root), ids), journal, id, trace.entries);
    this.#trace = trace;
    this.#conceal = conceal;
    this.#objects = new ObjectStore(hashNameOf(base), fetch);
  }

  async text(id: string): Promise<string> {
    return redact(await this.#objects.readText(id), this.#conceal);
  }

  /** Some of the files of a whole change, and how many it has. */
  async patches(change: string, start: number, count: number) {
    const files = filesOf(await readChange(this.#objects, change));
    const page = files.slice(start, start + count);
    await this.#objects.load(blobsOf(page));
    return { total: files.length, patches: page.map((file) => patchOf(this.#objects, file, this.#conceal)) };
  }

  /** Prompts are not stored, so this renders one again from the request. Null while the call is out. */
  async prompt(errand: Errand & { readonly request: Question }): Promise<Message[] | null> {
    const result = this.#trace.resultOf(errand)?.result;
    if (!result) return null;
    const checkout = "call" in result ? result.call?.checkout : undefined;
    const { brief } = errand.request;
    const tree = await writeTree(this.#objects, brief.tree, asFiles(brief.assignment?.artifacts ?? {}));
    const prompt = await preparePrompt(
      { ...errand.request, brief: { ...brief, tree } },
      { hasCheckout: checkout !== undefined, mayEdit: checkout === "edit" },
      { objects: this.#objects, conceal: this.#conceal },
    );
    return prompt.messages();
  }
}
