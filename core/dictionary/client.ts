import { requireColumn } from '../catalog/lookup';
import type { Table, TableColumn } from '../catalog/table';
import type { Session } from '../driver/session';
import { foldName, literal, quote } from '../sql/identifier';
import { readFields } from './fields';

/** Nobody but SAP names a column so. */
const CERTAIN_NAMES = ['MANDT', 'RCLNT'];
/** Other systems use these for a customer or a tenant, so the column must look like SAP's too. */
const LIKELY_NAMES = ['MANDANT', 'CLIENT', 'CLNT', 'RCLIENT', 'SAPCLIENT', 'SAP_CLIENT'];

/** The column that holds the SAP client. Undefined for a table that all clients share. */
export async function clientColumnOf(session: Session, table: Table): Promise<string | undefined> {
	const first = (await readFields(session, table))?.find(({ isKey }) => isKey);
	if (!table.columns.some(({ name }) => name === first?.name)) return clientColumnByName(table);
	return first?.sapType === 'CLNT' ? first.name : undefined;
}

function clientColumnByName({ columns, primaryKey }: Table): string | undefined {
	const looksLikeClient = ({ name, type }: TableColumn): boolean =>
		type.name.endsWith('CHAR') &&
		type.length === 3 &&
		(primaryKey.length === 0 || primaryKey.includes(name));
	const named = (names: string[]): TableColumn[] =>
		names.flatMap((wanted) => columns.filter(({ name }) => foldName(name) === wanted));
	const candidates = [...named(CERTAIN_NAMES), ...named(LIKELY_NAMES).filter(looksLikeClient)];
	return (candidates.find(({ name }) => name === primaryKey[0]) ?? candidates[0])?.name;
}

/**
 * SQL that keeps one client's rows. Undefined for all clients, and for a table that they share.
 * A column that the user typed is taken in place of the one that would be found.
 */
export async function clientCondition(
	session: Session,
	table: Table,
	sapClient: string | undefined,
	typedColumn?: string,
): Promise<string | undefined> {
	const typed = typedColumn?.trim() ? requireColumn(table, typedColumn).name : undefined;
	if (sapClient === undefined) return undefined;
	const column = typed ?? (await clientColumnOf(session, table));
	return column && `${quote(column)} = ${literal(sapClient)}`;
}
