import { isUint8Array } from 'node:util/types';
import type { IDataObject, INodeExecutionData } from 'n8n-workflow';

import { Failure, messageOf } from '../../core/errors';
import { ErrorCell } from '../../core/files/read/table';
import { inputOrder, RowError } from '../../core/write/row';
import type { SourceRow } from '../../core/write/row';
import { errorItem } from '../shared/failure';
import { countName, refusedIn } from './summary';
import type { TableResult } from './summary';

class NotAttempted extends Failure {}

/** One error item for each row that was not written, in the order of the input. */
export function errorItemsOf(result: TableResult): INodeExecutionData[] {
	const { stop, affected, last } = result.report;
	return [...reasonsOf(result)]
		.sort(([a], [b]) => inputOrder(a, b))
		.map(([row, error]) =>
			errorItem(error, row.item, {
				status: error instanceof NotAttempted ? 'notAttempted' : 'failed',
				...(stop?.outcomeUnknown && error === stop.error && { outcomeUnknown: true }),
				item: row.item,
				...(row.position !== undefined && { position: row.position }),
				...(error instanceof RowError && { columns: error.columns }),
				row: row.file
					? JSON.parse(JSON.stringify(row.fields, asJson))
					: (row.fields as IDataObject),
				[countName(result.settings)]: affected,
				...(stop && last?.file && last.item === row.item && { writtenUpToRow: last.position }),
			}),
		);
}

/** For the values of a file that JSON has no form for. */
function asJson(this: Record<string, unknown>, name: string, value: unknown): unknown {
	const cell = this[name];
	if (isUint8Array(cell)) return Buffer.from(cell).toString('base64');
	if (cell instanceof ErrorCell) return null;
	return typeof cell === 'bigint' ? String(cell) : value;
}

function reasonsOf({ input, report }: TableResult): Map<SourceRow, unknown> {
	const reasons = new Map<SourceRow, unknown>(refusedIn(report).map((error) => [error.row, error]));
	const { stop, last } = report;
	if (!stop) return reasons;
	const { error, rows: batch } = stop;
	const notAttempted = new NotAttempted(
		`Not written, since the write stopped: ${messageOf(error)}`,
	);
	const isOneRow = error instanceof RowError;
	if (isOneRow) reasons.set(error.row, error);
	const [hit, hitItems] = [new Set(batch), new Set(batch?.map(({ item }) => item))];
	const reasonFor = (isHit: boolean): unknown =>
		!isOneRow && (isHit || !batch) ? error : notAttempted;
	for (const row of input.rows) {
		const isDone = last && inputOrder(row, last) <= 0;
		if (!isDone && !reasons.has(row)) reasons.set(row, reasonFor(hit.has(row)));
	}
	// One error item stands for the rest of a file. Where nothing was written, an item without rows
	// has not succeeded either.
	if (last && !last.file) return reasons;
	const seen = new Set(
		[...reasons.keys()].filter((row) => !last || inputOrder(row, last) > 0).map(({ item }) => item),
	);
	const first = last ? (batch?.[0] ?? last).item : 0;
	for (const item of input.items) {
		if (item >= first && !seen.has(item))
			reasons.set({ fields: {}, item }, reasonFor(hitItems.has(item)));
	}
	return reasons;
}
