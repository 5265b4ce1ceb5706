import type { DatabaseSync, SQLInputValue } from "node:sqlite";

type Values = SQLInputValue[] | [named: Record<string, SQLInputValue>];

interface Query<Row> {
  get(...values: Values): Row | undefined;
  all(...values: Values): Row[];
  iterate(...values: Values): Iterable<Row>;
}

/** A statement, with the type that the journal's tables give its rows. */
export const query = <Row>(db: DatabaseSync, sql: string) => db.prepare(sql) as unknown as Query<Row>;
