import type { Table } from '../catalog/table';
import type { SqlValue } from '../driver/session';
import { InputError } from '../errors';
import type { Json } from '../values/json';
import { valueReader } from '../values/read';
import { mapColumns, type Mapping } from './mapping';
import type { Field } from './sql/field';
import { locate, planLayout } from './sql/layout';
import type { SqlTarget, TargetColumn, TargetTable } from './sql/target';
import { schemaOfTable } from './tableSchema';

/** A source column and the target column that should equal it. */
export interface Pair extends Field {
	read(value: SqlValue): Json;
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

export async function pairUp(target: SqlTarget, mapping: Mapping, source: Table): Promise<Pairing> {
	const { name, table } = await locate(target, mapping, source.name);
	if (!table) {
		throw new InputError(
			`The target has no table ${name} in the schema ${target.schema}`,
			'Give Compare the same target schema, renames and letter case as the node that applies the changes.',
		);
	}
	const schema = schemaOfTable(source);
	const key = mapColumns(mapping, schema)
		.filter(({ targetName }) => table.key.some((column) => column.name === targetName))
		.map((column) => column.name);
	const { layout, columnsAdded } = await planLayout(target, mapping, { ...schema, key });
	const exists = ({ column }: Field) => !columnsAdded.includes(column.name);
	const pair = (field: Field): Pair => ({ ...field, read: valueReader(field.type) });
	return {
		table: layout.table,
		key: layout.key.map(pair),
		values: layout.values.filter(exists).map(pair),
		deletedAt: layout.mark && exists(layout.mark) ? layout.mark.column : undefined,
		missingColumns: layout.values.filter((field) => !exists(field)).map((field) => field.name),
	};
}
