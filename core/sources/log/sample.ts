import { hasControlTables } from './capture/control';
import { captureId } from './capture/names';
import { shapeFor } from './capture/shape';
import { captureSchemaName, refuseUncapturable, requireReadable } from './capture/tables';
import { readCapture } from './capture/store';
import type { Table } from '../../catalog/table';
import type { ChangeEvent } from '../../pipeline/event';
import { position } from '../../pipeline/position';
import type { Session } from '../../driver/session';
import { qualify } from '../../sql/identifier';
import { whereAll } from '../../sql/condition';
import { readPage } from './pageReader';
import { snapshotEvents } from './rowEvents';
import {
	checkSettings,
	descriptionOf,
	columnList,
	requireKey,
	select,
	type Selection,
} from './selection';
import type { Settings, TableSettings } from './settings';

const ROWS_PER_TABLE = 3;

/**
 * Events for "Test step", made of rows as they are now. Users run real nodes behind it, so no value
 * is invented and no existing key is called deleted. Generation 0 marks them as samples.
 */
export async function sampleEvents(session: Session, settings: Settings): Promise<ChangeEvent[]> {
	const samples = [];
	for (const table of settings.tables) samples.push(await sampleOf(session, table, settings));
	const events = samples.flatMap(({ events }) => events);
	return events.length > 0 ? events : samples.flatMap(({ outline }) => outline);
}

async function sampleOf(
	session: Session,
	table: TableSettings,
	settings: Settings,
): Promise<{ events: ChangeEvent[]; outline: ChangeEvent[] }> {
	const { runMode, operations, pageBytes, values } = settings;
	const found = await requireReadable(session, settings.schema, table.name);
	if (runMode !== 'fullEveryRun') refuseUncapturable(found);
	const shape = shapeFor(found, await excludedColumns(session, found, settings));
	const selection = select(found, shape, table, settings);
	await checkSettings(session, selection, table);
	if (runMode !== 'changesOnly') requireKey(selection);

	const { columns, condition } = selection;
	const sql = `SELECT ${columnList(columns)} FROM ${qualify(found)}${whereAll([condition])}`;
	const query = { sql, values: [], types: columns.map(({ type }) => type) };
	const { rows } = await readPage(session, query, { rows: ROWS_PER_TABLE, bytes: pageBytes });
	const stream = {
		table: found,
		source: 'sample',
		description: descriptionOf(selection, settings),
		generation: 0,
	};
	const nulls = columns.map(() => null);
	const page = { rows: [...rows, nulls], partition: 0, before: 0 };
	const snapshots = snapshotEvents(stream, selection, page, values);
	const outline = snapshots.splice(-1);
	if (runMode !== 'changesOnly') return { events: snapshots, outline };

	const harmless = operations.filter((op) => op !== 'delete');
	const changes = harmless.length === 0 ? [] : snapshots;
	return {
		events: changes.map((event, at) =>
			asChange(event, harmless[at % harmless.length], at, selection),
		),
		outline: [asChange(outline[0], operations[0], 0, selection)],
	};
}

function asChange(
	row: ChangeEvent,
	op: ChangeEvent['op'],
	index: number,
	{ watched = [] }: Selection,
): ChangeEvent {
	return {
		...row,
		op,
		before: op === 'insert' ? null : row.after,
		after: op === 'delete' ? null : row.after,
		changed: op === 'update' ? watched.map(({ name }) => name) : null,
		position: position(0, 'changes', 0, index, 0),
	};
}

/** What an administrator keeps out of the capture stays out of the samples. */
async function excludedColumns(
	session: Session,
	table: Table,
	settings: Settings,
): Promise<string[]> {
	if (settings.runMode === 'fullEveryRun') return [];
	const db = { session, schema: await captureSchemaName(session, settings.captureSchema) };
	if (!(await hasControlTables(db))) return [];
	return (await readCapture(db, captureId(table)))?.definition.excluded ?? [];
}
