import { InputError } from '../../errors';
import type { ChangeEvent } from '../../pipeline/event';
import { whereAll } from '../../sql/condition';
import { tableSql } from './ddl';
import { isOwnTable } from './definition';
import type { KeyList } from './keyList';
import { timeOf } from './mirror';
import type { Replica } from './replica';
import type { Ownership } from './sharing';
import type { SqlTarget, TargetTable } from './target';
import { hasRow } from './witness';

/** What becomes of the rows that a full copy did not bring. */
export type AfterCopy = 'auto' | 'remove' | 'keep';

export const undecidedRows = (table: string): InputError =>
	new InputError(
		`The target table ${table} has rows that the source lacks, and they may be another writer's`,
		'Set the option Rows That a Full Copy Did Not Bring to Keep, or to Remove if the table is for this source alone. Its changes wait until then.',
	);

/** Whether a row that the source lacks can only be one that this source once had. */
export async function ownsRows(
	target: SqlTarget,
	table: TargetTable,
	adopted = false,
): Promise<boolean> {
	return adopted || (await isOwnTable(target, table));
}

/** Sources that shared a table under ledger format 1 have left no note of whose each row is. */
export const isUnclear = ({ owner, sharers }: Ownership): boolean =>
	sharers.some((sharer) => sharer.owner === owner);

const whereNotCopied = ({ layout, owners }: Replica, copied?: KeyList): string =>
	whereAll([layout.current, owners?.ownRowsSql, copied && `NOT ${copied.listsSql(layout.table)}`]);

/** Whether there is a row that counts as this source's, outside a copy's list if one is given. */
export const hasOtherRow = async (replica: Replica, copied?: KeyList): Promise<boolean> =>
	await hasRow(replica.target, replica.layout, whereNotCopied(replica, copied));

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
