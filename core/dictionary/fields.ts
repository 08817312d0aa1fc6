import type { TableName } from '../catalog/table';
import type { Session } from '../driver/session';
import { queryDictionary, refuseUnreadable } from './access';

/** A column, as the ABAP dictionary describes it. */
export interface Field {
	name: string;
	/** CLNT, CHAR, NUMC, DATS, TIMS, CURR, CUKY, QUAN, UNIT, DEC, ... */
	sapType: string;
	/** False for a field that is being added, and may have no column yet. */
	isActive: boolean;
	isKey: boolean;
	decimals: number;
	domain: string;
	/** The table that its values must be a key of, or ''. */
	checkTable: string;
	/** Where the currency of an amount, or the unit of a quantity, is. */
	reference?: { table: string; field: string };
}

/** In the table's order. Empty for a table that the dictionary lacks; undefined without a dictionary. */
export async function readFields(session: Session, table: TableName): Promise<Field[] | undefined> {
	const result = await queryDictionary(
		session,
		table.schema,
		(from) => `SELECT * FROM ${from('DD03L')} WHERE TABNAME = ? ORDER BY POSITION`,
		[table.name],
	);
	if (!result) return undefined;
	const versions = result.rows.map((row) =>
		Object.fromEntries(result.columns.map(({ name }, at) => [name, String(row[at] ?? '').trim()])),
	);
	// Activating a new field adds its column first, and a trigger can see that before the field is active.
	const active = versions.filter(({ AS4LOCAL }) => AS4LOCAL === 'A');
	const isNew = ({ AS4LOCAL, FIELDNAME }: Record<string, string>): boolean =>
		AS4LOCAL === 'N' && !active.some((row) => row.FIELDNAME === FIELDNAME);
	const rows = [...active, ...versions.filter(isNew)];
	// Rows named .INCLUDE and the like stand for a structure, whose fields follow as the table's own.
	const isStructure = ({ FIELDNAME }: Record<string, string>): boolean => FIELDNAME.startsWith('.');
	const included = rows.filter(isStructure).map(({ PRECFIELD }) => PRECFIELD);
	const hasField = (name: string): boolean => rows.some(({ FIELDNAME }) => FIELDNAME === name);
	return rows
		.filter((row) => !isStructure(row))
		.map(({ REFTABLE, REFFIELD, ...row }) => ({
			name: row.FIELDNAME,
			sapType: row.DATATYPE,
			isActive: row.AS4LOCAL === 'A' || active.length === 0,
			isKey: row.KEYFLAG === 'X',
			decimals: Number(row.DECIMALS),
			domain: row.DOMNAME,
			checkTable: row.CHECKTABLE ?? '',
			reference: REFFIELD
				? {
						table: included.includes(REFTABLE) && hasField(REFFIELD) ? table.name : REFTABLE,
						field: REFFIELD,
					}
				: undefined,
		}));
}

export async function requireFields(session: Session, table: TableName): Promise<Field[]> {
	return (
		(await readFields(session, table)) ?? (await refuseUnreadable(session, table.schema, 'DD03L'))
	);
}
