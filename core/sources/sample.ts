import type { Table } from '../catalog/table';
import type { Session } from '../driver/session';
import type { ChangeEvent, RowOperation } from '../pipeline/event';
import { sampleMaker } from '../pipeline/eventMaker';
import { position } from '../pipeline/position';
import { whereAll } from '../sql/condition';
import { columnList } from '../sql/identifier';
import { requireCursorColumns } from './column/columns';
import { hasControlTables } from './log/capture/control';
import { captureId } from './log/capture/names';
import { shapeFor } from './log/capture/shape';
import { readCapture } from './log/capture/store';
import { captureSchemaName, refuseUncapturable } from './log/capture/tables';
import { type Sample, sampleDocuments } from './log/group/documents/sample';
import { withLinks } from './log/group/documents/tree';
import { readPage } from './table/pages';
import { requireReadable } from './table/readable';
import { rowChanges } from './table/reader';
import { checkSettings, refuseMasked, requireKey } from './table/refusals';
import { choose, select, type Selection } from './table/selection';
import { hasCapture, type TableSettings, type TriggerSettings } from './table/settings';

const ROWS_PER_TABLE = 3;

/**
 * Events for "Test step", made of rows as they are now. Users run real nodes behind it, so no value
 * is invented and no existing key is called deleted.
 */
export async function sampleEvents(
	session: Session,
	typed: TriggerSettings,
): Promise<ChangeEvent[]> {
	const settings = await withLinks(session, typed);
	let samples: Sample[] = [];
	for (const table of settings.tables) samples.push(await sampleOf(session, table, settings));
	if (settings.deliver === 'documents') samples = await sampleDocuments(session, samples, settings);
	const events = samples.flatMap(({ events }) => events);
	return events.length > 0 ? events : samples.flatMap(({ outline }) => outline);
}

async function sampleOf(
	session: Session,
	table: TableSettings,
	settings: TriggerSettings,
): Promise<Sample> {
	const { runMode, pageBytes, values } = settings;
	const operations: RowOperation[] =
		settings.detectBy === 'column' ? ['upsert'] : settings.operations;
	const forCapture = hasCapture(settings);
	const found = await requireReadable(session, settings.schema, table.name, { forCapture });
	if (forCapture) refuseUncapturable(found);
	const shape = shapeFor(found, await excludedColumns(session, found, settings));
	const selection = select(found, shape, await choose(session, found, table, settings), settings);
	await refuseMasked(session, found, selection);
	await checkSettings(session, selection, table);
	if (settings.detectBy === 'column') requireCursorColumns(selection, table.cursorColumns ?? []);
	if (runMode !== 'changesOnly' || settings.detectBy === 'column') requireKey(selection);

	const { fetched: columns, condition } = selection;
	const sql = `SELECT ${columnList(columns)} FROM ${selection.from}${whereAll([condition])}`;
	const query = { sql, values: [], types: columns.map(({ type }) => type) };
	const { rows } = await readPage(session, query, { rows: ROWS_PER_TABLE, bytes: pageBytes });
	const read = await rowChanges(
		session,
		selection,
		[...rows, columns.map(() => null)],
		'snapshot',
		values,
	);
	const snapshots = sampleMaker('sample').snapshots(read, 0, 0);
	const outline = snapshots.splice(-1);
	if (runMode !== 'changesOnly') return { selection, rows, events: snapshots, outline };

	const harmless = operations.filter((op) => op !== 'delete');
	const changes = harmless.length === 0 ? [] : snapshots;
	return {
		selection,
		rows,
		events: changes.map((event, at) =>
			asChange(event, harmless[at % harmless.length], at, selection),
		),
		outline: [asChange(outline[0], operations[0], 0, selection)],
	};
}

function asChange(
	row: ChangeEvent,
	op: RowOperation,
	index: number,
	{ watched = [] }: Selection,
): ChangeEvent {
	return {
		...row,
		op,
		before: op === 'insert' || op === 'upsert' ? null : row.after,
		after: op === 'delete' ? null : row.after,
		changed: op === 'update' ? watched.map(({ name }) => name) : null,
		position: position(0, 'changes', 0, index, 0),
	};
}

/** What an administrator keeps out of the capture stays out of the samples. */
async function excludedColumns(
	session: Session,
	table: Table,
	settings: TriggerSettings,
): Promise<string[]> {
	if (!hasCapture(settings)) return [];
	const db = { session, schema: await captureSchemaName(session, settings.captureSchema) };
	if (!(await hasControlTables(db))) return [];
	return (await readCapture(db, captureId(table)))?.definition.excluded ?? [];
}
