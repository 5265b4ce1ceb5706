import { describe, expect, it } from "vitest";
import { memoryWorkspace } from "../../src/index.ts";
import { NEVER_ABORTED } from "../support/repos.ts";

async function runJob(files, shell, options) {
  const session = await memoryWorkspace(files, { shell }).open();
  return session.run({ tree: session.base, command: "x", setup: null, collect: [], ...options }, NEVER_ABORTED);
}

describe("a memory workspace", () => {
  it("gives back each kind of file as it was given", async () => {
    const files = { text: "t", "d/bytes": Buffer.from([0xff]), run: { executable: "e" }, link: { link: "text" } };
    const workspace = memoryWorkspace(files);
    expect(await workspace.files((await workspace.open()).base)).toEqual(files);
  });

  it.each([
    [{ "../x": "" }, '"../x" climbs with ".."'],
    [{ a: "", "a/b": "" }, '"a" is also a folder'],
  ])("refuses the paths of %j", (files, why) => {
    expect(() => memoryWorkspace(files)).toThrow(why);
  });

  it("refuses a command without a shell", async () => {
    await expect(runJob({})).rejects.toThrow('A memory workspace cannot run "x".');
  });

  it("collects the plain files that exist after a command, as a git workspace does", async () => {
    const shell = () => ({ exitCode: 0, files: { made: "m", other: "o", link: { link: "same" } } });
    const { files } = await runJob({ same: "s" }, shell, { collect: ["made", "same", "link", "toString"] });
    expect(Object.fromEntries(files)).toEqual({ made: Buffer.from("m"), same: Buffer.from("s") });
  });

  it("reports a failed setup as a git workspace does", async () => {
    expect(await runJob({}, (output) => ({ exitCode: 3, output }), { setup: "setup" })).toEqual({
      exitCode: 3,
      output: "The setup command failed.\nsetup",
      files: new Map(),
    });
  });
});
