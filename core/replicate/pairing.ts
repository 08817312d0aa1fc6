import type { Table } from '../catalog/table';
import type { SqlType, SqlValue } from '../driver/session';
import { InputError } from '../errors';
import type { Json } from '../values/json';
import { valueReader } from '../values/read';
import { isText } from './sql/capacity';
import { columnList } from './sql/ddl';
import { locate, matchColumns } from './sql/layout';
import { mapColumns, type Mapping } from './mapping';
import { shapeOfTable } from './source';
import {
	noLosses,
	type Codec,
	type Target,
	type TargetColumn,
	type TargetTable,
} from './sql/target';

/** A source column and the target column that should equal it. */
export interface Pair extends Codec {
	name: string;
	type: SqlType;
	read(value: SqlValue): Json;
	column: TargetColumn;
}

export interface Pairing {
	table: TargetTable;
	/** The target's primary key: the source may have none. */
	key: Pair[];
	values: Pair[];
	deletedAt?: TargetColumn;
	/** Source columns that the target lacks. */
	missingColumns: string[];
}

function refuseUntraceableKey({ table, key }: Pairing, source: Table): void {
	if (key.length === 0 || key.length < table.key.length) {
		throw new InputError(
			`The target table ${table.name} needs a primary key of columns of ${source.name}, and has ${table.key.length > 0 ? `(${columnList(table.key)})` : 'none'}`,
			'Give Compare the same renames as the node that applies the changes.',
		);
	}
	// A uuid stands for several spellings, so a row that is there could count as extra.
	const converted = key.find(({ type, column }) => isText(type) && !isText(column.type.like));
	if (converted) {
		throw new InputError(
			`The key column ${converted.name} is text in the source and ${converted.column.type.sql} in the target, so Compare cannot trace target rows back`,
			'Give the target column a text type.',
		);
	}
}

export async function pairUp(target: Target, mapping: Mapping, source: Table): Promise<Pairing> {
	const { name, table } = await locate(target, mapping, source.name);
	if (!table) {
		throw new InputError(
			`The target has no table ${name} in the schema ${target.schema}`,
			'Give Compare the same target schema, renames and letter case as the node that applies the changes.',
		);
	}
	const shape = shapeOfTable(source);
	const mapped = mapColumns(mapping, source.name, shape.columns, []);
	const names = mapped.map((column) => column.name);
	const columns = matchColumns(mapping.deletedAt ? [...names, mapping.deletedAt] : names, table);
	const pairs = mapped.flatMap(({ source: sourceName }, index): Pair[] => {
		const column = columns[index];
		if (!column) return [];
		const type = shape.exactType(sourceName) as SqlType;
		const codec = target.dialect.codec(column, table.key.includes(column), noLosses());
		return [{ ...codec, name: sourceName, type, read: valueReader(type), column }];
	});
	const pairing = {
		table,
		key: table.key.flatMap((column) => pairs.find((pair) => pair.column === column) ?? []),
		values: pairs.filter(({ column }) => !table.key.includes(column)),
		deletedAt: columns[mapped.length],
		missingColumns: mapped.filter((_, index) => !columns[index]).map((column) => column.source),
	};
	refuseUntraceableKey(pairing, source);
	return pairing;
}
