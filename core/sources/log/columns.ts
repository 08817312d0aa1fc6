import type { Table } from '../../catalog/table';
import type { ResultColumn, SqlType } from '../../driver/session';
import { foldName } from '../../sql/identifier';
import { lex, unquote } from '../../sql/lexer';
import type { Choice, Selection } from '../table/selection';
import type { TriggerSettings } from '../table/settings';
import {
	type Capture,
	type Demand,
	loggedColumns,
	type ShapeColumn,
	shapeOf,
} from './capture/model';
import { logType } from './capture/shape';

/** The columns that a condition names. */
export function columnsIn<Column extends ResultColumn>(
	condition: string | undefined,
	columns: Column[],
): Column[] {
	const names = lex(condition ?? '').flatMap((token) => {
		if (token.kind === 'identifier') return unquote(token);
		return token.kind === 'word' ? foldName(token.text) : [];
	});
	return columns.filter(({ name }) => names.includes(name));
}

/** The columns that a subscriber reads from the log. */
export function neededColumns<Column extends ResultColumn>(
	{ available, fetched, key, watched = [], condition }: Selection<Column>,
	{ client }: Choice,
	{ detectBy }: TriggerSettings,
): Column[] {
	// With the client in the log, no other client's deleted keys are delivered.
	if (detectBy === 'keyTriggers')
		return [...new Set([...key, ...columnsIn(client, available.columns)])];
	return [...new Set([...fetched, ...watched, ...columnsIn(condition, available.columns)])];
}

export function demandOf(selection: Selection, choice: Choice, settings: TriggerSettings): Demand {
	const takesAll = choice.columns.length === 0 && settings.detectBy !== 'keyTriggers';
	const names = neededColumns(selection, choice, settings).map(({ name }) => name);
	return [settings.subscription, takesAll ? null : names];
}

const size = ({ length = Infinity, scale = Infinity }: SqlType): number[] => [length, scale];
const wider = (one: SqlType, other: SqlType): SqlType =>
	size(other).every((limit, at) => limit >= size(one)[at]) ? other : one;

/**
 * The logged columns whose values can be trusted. Triggers go on writing for a while after their table
 * has changed, and nothing tells which rows came after. So a column that was widened since takes its
 * wider type, and one that was retyped, whose values the log may have cut, is left out.
 */
export function trustedColumns(capture: Capture, shape: number, table: Table): ShapeColumn[] {
	const later = [...capture.definition.shapes.slice(shape), table].map(
		({ columns }) => new Map(columns.map(({ name, type }) => [name, type])),
	);
	return loggedColumns(shapeOf(capture, shape)).flatMap((column) => {
		const types = later.flatMap((byName) => byName.get(column.name) ?? []);
		if (types.some((type) => logType(type) !== logType(column.type))) return [];
		return { ...column, type: types.reduce(wider, column.type) };
	});
}
