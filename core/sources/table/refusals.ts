import { maskedColumns } from '../../catalog/masks';
import { fullName, type Table } from '../../catalog/table';
import { HanaError } from '../../driver/error';
import type { Session } from '../../driver/session';
import { InputError } from '../../errors';
import { whereAll } from '../../sql/condition';
import { columnList, qualify, quote } from '../../sql/identifier';
import { isLob } from '../../values/family';
import { requireAvailable, type Selection } from './selection';
import type { TableSettings } from './settings';

/** Finds a mistake in a table's settings without reading a row. */
export async function checkSettings(
	session: Session,
	{ table, from, available, key }: Selection,
	chosen: TableSettings,
): Promise<void> {
	for (const name of [...chosen.columns, ...chosen.changedColumns])
		requireAvailable(table, available, name);
	const lob = key.find(({ type }) => isLob(type));
	if (lob)
		throw new InputError(`${lob.name} of ${fullName(table)} is a LOB and cannot be a key column`);
	const captured = `(SELECT ${columnList(available.columns)} FROM ${from}) AS ${quote(table.name)}`;
	for (const condition of [chosen.filter ?? [], chosen.partitions].flat()) {
		await session
			.query(`SELECT 1 FROM ${captured} WHERE 1 = 0 AND ${condition}`)
			.catch((error: unknown) => {
				if (!(error instanceof HanaError) || error.kind !== 'sql') throw error;
				throw new InputError(
					`The condition ${condition} does not work on ${fullName(table)}: ${error.message}`,
					'It can use the captured columns. A name that is not all upper case needs double quotes.',
				);
			});
	}
}

/** HANA gives the mask in place of the value, and no error. */
export async function refuseMasked(
	session: Session,
	table: Table,
	selection: Selection,
): Promise<void> {
	const columns = table.columns.filter(({ name }) =>
		selection.columns.some((one) => one.name === name),
	);
	const masked = await maskedColumns(session, { ...table, columns });
	if (masked.length === 0) return;
	throw new InputError(
		`${masked.join(', ')} of ${fullName(table)} would be read as a mask. Leave that out with Output Columns, or ask a DBA to run: GRANT UNMASKED ON ${qualify(table)} TO <user>;`,
	);
}

export function requireKey(
	{ table, key }: Selection,
	why = 'a full copy needs a key to page by',
): void {
	if (key.length > 0) return;
	throw new InputError(
		`${fullName(table)} has no primary key, and ${why}`,
		'Add the table under Table Settings and name its Key Columns.',
	);
}

/** Paging by a key with NULLs or duplicates would skip rows. It reads the whole table. */
export async function checkKey(session: Session, selection: Selection): Promise<void> {
	const { table, from, available, key, condition } = selection;
	const names = key.map(({ name }) => name);
	if (key.length === 0 || names.toSorted().join() === available.primaryKey.toSorted().join())
		return;
	const isNull = names.map((name) => `${quote(name)} IS NULL`).join(' OR ');
	const { rows } = await session.query(
		`SELECT COUNT(*), ${columnList(key)} FROM ${from}${whereAll([condition])}
		GROUP BY ${columnList(key)} HAVING COUNT(*) > 1 OR ${isNull} LIMIT 1`,
	);
	if (rows.length === 0) return;
	const [count, ...values] = rows[0];
	// In the hint, since n8n logs the message of a failed activation.
	const example = names.map((name, index) => `${name} = ${values[index] ?? 'NULL'}`).join(', ');
	throw new InputError(
		`The Key Columns of ${fullName(table)} ${Number(count) > 1 ? 'have duplicates' : 'hold NULL'}`,
		`For example ${example}. Choose columns that are never NULL and together identify one row.`,
	);
}
