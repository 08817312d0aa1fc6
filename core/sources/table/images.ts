import type { Session, SqlRow } from '../../driver/session';
import type { Change } from '../../pipeline/source';
import type { JsonRow } from '../../values/json';
import type { ReadOptions } from '../../values/options';
import { rowReader } from '../../values/read';
import type { Selection } from './selection';

/** What stored rows become in events. */
export interface Images {
	read(row: SqlRow): JsonRow;
	/** The count for an event, if SAP Values could not convert some of the row's values. */
	invalidIn(row: SqlRow): Pick<Change, 'invalidValues'> | undefined;
}

/** For one page of rows that begin with the selection's `fetched` columns. */
export async function imagesOf(
	session: Session,
	{ columns, converter }: Selection,
	rows: SqlRow[],
	values: ReadOptions,
): Promise<Images> {
	// One reader for each page, or an idle trigger would hold on to the values that it shares.
	const read = rowReader(converter?.columns ?? columns, values);
	if (!converter) return { read, invalidIn: () => undefined };
	const page = await converter.convert(session, rows);
	const places = new Map(rows.map((row, index) => [row, index]));
	return {
		read: (row) => read(page.rows[places.get(row)!]),
		invalidIn(row) {
			const names = page.invalid.get(places.get(row)!);
			return names && { invalidValues: names.length };
		},
	};
}
