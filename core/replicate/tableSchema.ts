import type { Table } from '../catalog/table';
import type { TableSchema } from '../pipeline/schema';
import { isReplicable } from './sql/capacity';

/** A table as a trigger with default settings delivers it. */
export const schemaOfTable = ({ schema, name, columns, primaryKey }: Table): TableSchema => ({
	schema,
	name,
	columns: columns
		.filter(({ type }) => isReplicable(type))
		.map(({ name, type, comment }) => ({ name, type, label: comment })),
	key: primaryKey,
	values: {},
	origin: {},
});
