import { fullName, type Table, type TableName } from '../catalog/table';
import type { Session } from '../driver/session';
import { InputError } from '../errors';
import { Currencies } from './amounts';
import { type Field, requireFields } from './fields';
import { type FieldRoute, routeFinder } from './route';

/** All that SAP Values needs to know about one table. It is read once, and holds no session. */
export interface TableDictionary {
	table: TableName;
	/** Empty for a table that the dictionary lacks, which then has nothing to convert. */
	fields: Field[];
	/** The way to each amount's currency, where there is one. */
	routes: Map<string, FieldRoute | undefined>;
	/** Absent for a table without amounts. */
	currencies?: Currencies;
}

export async function readDictionary(
	session: Session,
	{ schema, name, kind }: TableName & Partial<Pick<Table, 'kind'>>,
): Promise<TableDictionary> {
	const table = { schema, name };
	const fields = await requireFields(session, table);
	// Such a view most likely passes on SAP's stored values, and nothing says which.
	if (fields.length === 0 && kind === 'view') {
		throw new InputError(
			`The view ${fullName(table)} is not in the ABAP dictionary, so SAP Values cannot convert it`,
			'Read the tables behind it, or switch SAP Values off.',
		);
	}
	const routeTo = routeFinder(session, table, fields);
	const routes: TableDictionary['routes'] = new Map();
	for (const field of fields.filter(({ sapType }) => sapType === 'CURR')) {
		routes.set(field.name, await routeTo(field.reference));
	}
	const currencies = routes.size > 0 ? await Currencies.read(session, schema) : undefined;
	return { table, fields, routes, currencies };
}
