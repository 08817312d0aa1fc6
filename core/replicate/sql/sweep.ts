import type { ChangeEvent } from '../../pipeline/event';
import type { TableSchema } from '../../pipeline/schema';
import { whereAll } from '../../sql/condition';
import { tableSql } from './ddl';
import { isOwnTable } from './definition';
import type { KeyList } from './keyList';
import type { Layout } from './layout';
import { timeOf } from './mirror';
import type { Replica } from './replica';
import type { SqlTarget } from './target';

/** What becomes of the rows that a full copy did not bring. */
export type AfterCopy = 'auto' | 'remove' | 'keep';

/** Whether a row that the source lacks is to go. */
export async function removesRows(
	target: SqlTarget,
	{ table }: Layout,
	{ origin }: TableSchema,
	policy: AfterCopy = 'auto',
): Promise<boolean> {
	if (origin?.keepsDeleted || policy === 'keep') return false;
	return policy === 'remove' || (await isOwnTable(target, table));
}

export const whereNotCopied = ({ layout, owners }: Replica, copied: KeyList): string =>
	whereAll([layout.current, owners?.ownRowsSql, `NOT ${copied.listsSql(layout.table)}`]);

/** Removes, marks or closes this source's rows that are not in a copy's list, and counts them. */
export async function sweep(replica: Replica, copied: KeyList, end: ChangeEvent): Promise<number> {
	const { target, layout } = replica;
	const { quote, parameter } = target.dialect;
	const { mark, versions } = layout;
	const table = tableSql(target, layout.table.name);
	const where = whereNotCopied(replica, copied);
	if (!mark) return await target.execute(`DELETE FROM ${table}${where}`);
	const value = versions
		? `GREATEST(${quote(versions.valid_from.column.name)}, ${parameter(1)}), ${quote(versions.version_change_id.column.name)} = NULL`
		: parameter(1);
	const sql = `UPDATE ${table} SET ${quote(mark.column.name)} = ${value}${where}`;
	return await target.execute(sql, [mark.encode(timeOf(end))]);
}
