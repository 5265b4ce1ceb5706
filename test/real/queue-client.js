// In a repository: node queue-client.js ADDRESS start COUNT, or ADDRESS copy ID… It spares a process for each run.
import { inRepository } from "../../dist/cli/here.js";
import { withVenue } from "../../dist/cli/venue.js";
import { gitWorkspace, runWorkflow } from "../../dist/index.js";

const [temporal, order, ...operands] = process.argv.slice(2);

await inRepository((journal, root) =>
  withVenue({ journal, root }, { temporal, detach: true }, undefined, async ({ venue }) => {
    if (order === "copy") for (const id of operands) await venue.mirrorOf(id).refresh();
    for (let index = 0; order === "start" && index < Number(operands[0]); index++) {
      const { id } = await runWorkflow({ task: `task-${index}`, workspace: gitWorkspace(root), journal, venue });
      console.log(id);
    }
  }),
);
