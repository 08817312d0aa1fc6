import { fullName, type Table } from '../../catalog/table';
import { Halt } from '../../pipeline/source';
import { type Choice, select, type Selection } from '../table/selection';
import type { TriggerSettings } from '../table/settings';
import {
	type Capture,
	loggedColumns,
	type Shape,
	type ShapeColumn,
	shapeOf,
} from './capture/model';
import { logTable } from './capture/names';
import { shapeFor } from './capture/shape';
import { LogChanges } from './changes';
import { columnsIn, neededColumns, trustedColumns } from './columns';
import { LookupQueries } from './lookups';
import { LogQueries } from './queries';

/** What a subscriber knows of its table. */
export interface Knowledge {
	capture: Capture;
	/** As the catalog has it, which can be ahead of the capture. */
	table: Table;
	choice: Choice;
}

/** How the log's rows of one shape become changes. */
export interface Decoder {
	queries: LogQueries;
	/** Undefined when the rows cannot be used, and a gap or a new copy stands in for them. */
	changes?: LogChanges;
	/** Set when nothing can tell whether the rows pass the filter. */
	refusal?: Halt;
}

/**
 * Rows can lack a column that the subscriber needs: it came to need it later, or the column was
 * retyped. Changes Only then gets the values that were logged. Where that would spoil a copy, or
 * leave a filter undecided or nothing but keys, the table is asked as with key triggers.
 */
export function decoderOf(
	schema: string,
	known: Knowledge,
	number: number,
	settings: TriggerSettings,
): Decoder {
	const { capture, table, choice } = known;
	const shape = shapeOf(capture, number);
	const log = logTable(schema, capture.id);
	const wanted = select(capture.tableName, shape, choice, settings);
	const trusted = trustedColumns(capture, number, table);
	const has = (columns: ShapeColumn[]): boolean =>
		columns.every(({ name }) => trusted.some((one) => one.name === name));
	const selectAmong = (columns: ShapeColumn[], chosen = choice): Selection<ShapeColumn> => {
		// Without its Key Columns a row goes by its primary key, if it has that.
		const primaryKey = shape.primaryKey.filter((name) => columns.some((one) => one.name === name));
		const keyColumns = has(wanted.key) ? choice.keyColumns : [];
		const selection = select(
			capture.tableName,
			{ columns, primaryKey },
			{ ...chosen, keyColumns },
			settings,
		);
		return has(wanted.watched ?? []) ? selection : { ...selection, watched: undefined };
	};
	const decoder = (queries: LogQueries): Decoder => ({
		queries,
		changes: new LogChanges(capture.epoch, queries.selection, queries.columns, settings),
	});

	const reading = (selection: Selection<ShapeColumn>): LogQueries =>
		new LogQueries(log, number, selection, shapeOf(capture));

	// As stored, since SAP Values may need a column that these rows lack.
	const logged = selectAmong(trusted, { ...choice, dictionary: undefined });
	const onlyChanges = settings.runMode === 'changesOnly';
	const isKeyCut = !has(loggedColumns(shape).filter((column) => wanted.key.includes(column)));
	if (isKeyCut || (!has(wanted.key) && !onlyChanges)) return { queries: reading(logged) };

	const { key, columns } = logged;
	const suffices =
		has(neededColumns(wanted, choice, settings)) ||
		(onlyChanges &&
			has([
				...columnsIn(choice.condition, shape.columns),
				...wanted.fetched.slice(wanted.columns.length),
			]) &&
			columns.length > key.length);
	const now = shapeFor(table, capture.definition.excluded, capture.definition.shapes).columns;
	const canLookUp = key.length > 0 && key.every(({ slot }) => now.some((one) => one.slot === slot));
	if ((suffices && settings.detectBy !== 'keyTriggers') || !canLookUp) {
		const refusal = key.length === 0 ? undecidable(capture, shape, choice) : undefined;
		return { ...decoder(reading(selectAmong(trusted))), refusal };
	}

	// Whatever else the log holds for other subscribers, only the key and the client are judged by it.
	const isDecidable = (part?: string): boolean => {
		const named = columnsIn(part, [...shape.columns, ...now]);
		return part === choice.client
			? has(named)
			: named.every(({ slot }) => key.some((one) => one.slot === slot));
	};
	const condition =
		[choice.filter, choice.client].filter((part) => part && isDecidable(part)).join(' AND ') ||
		undefined;
	const selection = {
		...selectAmong(now),
		available: logged.available,
		condition,
		watched: undefined,
	};
	return decoder(new LookupQueries(log, number, selection, shapeOf(capture), choice.condition));
}

/** The filter would see NULL in a column that was not logged, and drop changes that it is meant to pass. */
function undecidable(capture: Capture, shape: Shape, { condition }: Choice): Halt | undefined {
	const logged = loggedColumns(shape);
	const lacking = columnsIn(condition, shape.columns).filter((column) => !logged.includes(column));
	if (lacking.length === 0) return undefined;
	const names = lacking.map(({ name }) => name).join(', ');
	return new Halt(
		`The changes waiting for ${fullName(capture.tableName)} were logged without ${names}, which the filter or the SAP client now needs, and there is no key to look them up by`,
		{
			hint: `Nothing is lost. Name Key Columns that were logged. Or go back to the earlier settings, with ${names} under Output Columns, until they are delivered. CDC Admin's Reset passes over them.`,
		},
	);
}
