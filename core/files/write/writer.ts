import type { ResultColumn, SqlRow } from '../../driver/session';

export type Chunks = AsyncIterable<SqlRow[]> | Iterable<SqlRow[]>;

/** Gives a file's bytes while the rows come in, and holds only a bounded number of rows. */
export type FileWriter = (columns: ResultColumn[], chunks: Chunks) => AsyncIterable<Uint8Array>;

/** The bytes given so far are of no use. The same writer will do better when it is given the rows again. */
export class WriteAgain extends Error {}
