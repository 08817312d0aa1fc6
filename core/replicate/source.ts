import type { Table } from '../catalog/table';
import type { ChangeEvent } from '../pipeline/event';
import type { SqlType } from '../driver/session';
import { InputError } from '../errors';
import { isReplicable } from './sql/capacity';
import { guessType } from './guess';
import type { SourceShape } from './sql/layout';
import { columnsOf, keyColumnsOf, streamsOf, type Stream } from './stream';

/** Looks a table up in the source system. */
export type SourceCatalog = (schema: string, table: string) => Promise<Table | undefined>;

export interface DescribedStream extends Stream {
	/** `infer` when the user asked for that; nothing when the source no longer has the table. */
	catalog: Table | 'infer' | undefined;
}

/** Comes before the target is opened, so that no connection waits for another. */
export async function describeStreams(
	events: ChangeEvent[],
	catalog: SourceCatalog | 'infer',
): Promise<DescribedStream[]> {
	const streams: DescribedStream[] = [];
	for (const stream of streamsOf(events)) {
		const table = catalog === 'infer' ? catalog : await catalog(stream.schema, stream.table);
		streams.push({ ...stream, catalog: table });
	}
	return streams;
}

const typesOf = (table?: Table): Map<string, SqlType> =>
	new Map(table?.columns.map(({ name, type }) => [name, type]));

/** Every column that a trigger can capture. */
export function shapeOfTable(table: Table): SourceShape {
	const types = typesOf(table);
	const typeOf = (column: string) => types.get(column) as SqlType;
	const columns = table.columns.filter(({ type }) => isReplicable(type)).map(({ name }) => name);
	return {
		table: table.name,
		key: table.primaryKey,
		columns,
		exactType: typeOf,
		guessType: typeOf,
	};
}

/** The columns that the events hold, in the source's order. The trigger may leave others out. */
function shapeOfEvents(stream: DescribedStream, events: ChangeEvent[]): SourceShape {
	const { schema, table, catalog } = stream;
	const key = keyColumnsOf(events);
	const present = new Set([...key, ...columnsOf(events)]);
	const types = typesOf(catalog === 'infer' ? undefined : catalog);
	const known = [...types.keys()].filter((name) => present.has(name));
	return {
		table,
		key,
		columns: [...new Set([...known, ...present])],
		exactType: (column) => types.get(column),
		guessType(column) {
			// Changes that were logged before a column was dropped still hold it.
			if (catalog) return guessType(column, events);
			throw new InputError(
				`The source has no table ${schema}.${table} to take the type of ${column} from`,
				"Use the trigger's credential as this node's source credential, or set Column Types to Infer From the Values.",
			);
		},
	};
}

/** What a page needs in the target, if anything: the copy of an empty table has only markers. */
export function shapeFor(
	stream: DescribedStream,
	events: ChangeEvent[],
	targetExists: boolean,
): SourceShape | undefined {
	const shape = shapeOfEvents(stream, events);
	if (shape.key.length > 0 || targetExists) return shape;
	const { catalog } = stream;
	return typeof catalog === 'object' && catalog.primaryKey.length > 0
		? { ...shapeOfTable(catalog), table: stream.table }
		: undefined;
}
