import { setImmediate as nextTurn } from 'node:timers/promises';

import { chunkRows, type Rows } from '../adapter';
import type { ResultColumn, SqlRow, SqlType } from '../session';
import { columnOf, FLOATING, wireType } from '../wireType';
import { promised, type NativeField, type NativeResultSet } from './library';

/** Runs calls to the driver, and turns what they throw into HanaError. */
export type DriverCall = <T>(work: () => Promise<T>) => Promise<T>;

/** The driver gives a floating decimal the scale 0, so it cannot be told from DECIMAL(34) or (16). */
export function typeOf({ nativeType, precision, scale }: NativeField): SqlType {
	const floats = scale === 0 && [FLOATING.decimal, FLOATING.smallDecimal].includes(precision);
	return wireType(nativeType, precision, floats ? FLOATING.scale : scale);
}

/** The types whose values never need a fetch of their own. */
const ALWAYS_IN_ROW =
	/(?:(?:TINY|SMALL|BIG)INT|INTEGER|DECIMAL|REAL|DOUBLE|BOOLEAN|DATE|TIME|TIMESTAMP|CHAR|BINARY)$/;

/** The driver sizes its own fetches, to about a megabyte. */
export class NativeRows implements Rows {
	readonly columns: ResultColumn[];
	private readonly hasLongValues: boolean;
	private given = 0;
	private ended = false;

	constructor(
		private readonly attempt: DriverCall,
		private readonly native: NativeResultSet,
		private readonly finish: () => Promise<void>,
	) {
		this.columns = native
			.getColumnInfo()
			.map((column) =>
				columnOf(column.columnName, typeOf(column), [
					column.ownerName,
					column.tableName,
					column.originalColumnName,
				]),
			);
		this.hasLongValues = this.columns.some(({ type }) => !ALWAYS_IN_ROW.test(type.name));
		native.setAsArrayDefault(true);
	}

	async next(): Promise<SqlRow[] | undefined> {
		if (this.ended) return await this.attempt(this.finish).then(() => undefined);
		if (this.given > 0) await nextTurn();
		const rows = await this.attempt(async () => await this.readChunk());
		this.given += rows.length;
		return rows;
	}

	async close(): Promise<void> {
		await this.attempt(this.finish);
	}

	/** Calls that do not wait for the network are made directly, which is three times as fast. */
	private async readChunk(): Promise<SqlRow[]> {
		const { native } = this;
		const limit = chunkRows(this.columns.length);
		const rows: SqlRow[] = [];
		while (rows.length < limit && !this.ended) {
			const blocks = native.nextCanBlock();
			// The driver may block every few dozen rows, which is too often to end each chunk. So chunks
			// start small and double, and a reader that wants few rows causes no fetch for many.
			if (blocks && rows.length > this.given) break;
			this.ended = !(blocks ? await promised<boolean>((done) => native.next(done)) : native.next());
			if (this.ended) break;
			// A long LOB ends the chunk, so that a reader with a size limit can stop before the next.
			if (this.hasLongValues && native.getValuesCanBlock()) {
				return [...rows, await promised<SqlRow>((done) => native.getValues(done))];
			}
			rows.push(native.getValues());
		}
		return rows;
	}
}
