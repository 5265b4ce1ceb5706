// Each is set well above real use. They bound the memory that one step can take.

const MIB = 1024 * 1024;

export const MAX_BATCH_PATHS = 50_000;
export const MAX_FILE_BYTES = 32 * MIB;
/** Of all the files that are read for one batch, before and after. */
export const MAX_BATCH_BYTES = 256 * MIB;

export const inMebibytes = (bytes: number) => `${Math.ceil(bytes / MIB)} MiB`;

export const TOO_MANY_PATHS = `a batch may change ${MAX_BATCH_PATHS} paths. Split the work.`;

export class TooLarge extends Error {
  readonly id: string;
  readonly bytes: number;

  /** `id` is the file's path or, where that is not known, the id of its content. */
  constructor(id: string, bytes: number) {
    super(
      `The file ${id} has ${inMebibytes(bytes)}, and one that a step reads or changes may have ${inMebibytes(MAX_FILE_BYTES)}. Leave it out, or have git ignore it.`,
    );
    this.id = id;
    this.bytes = bytes;
  }
}

/** Gives such an error the file's path, which the store that threw it does not know. */
export const naming =
  (paths: () => Iterable<readonly [path: string, id: string | undefined]>) =>
  (error: unknown): never => {
    const path = error instanceof TooLarge && [...paths()].find(([, id]) => id === error.id)?.[0];
    throw path ? new TooLarge(path, error.bytes) : error;
  };
