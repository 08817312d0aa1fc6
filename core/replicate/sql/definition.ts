import { InputError } from '../../errors';
import { columnList } from '../../sql/identifier';
import { decimalForBoth, holds, widens } from './capacity';
import { createStatements, tableSql } from './ddl';
import type { ColumnType, SqlTarget, TargetColumn, TargetTable } from './target';

export interface WantedColumn extends TargetColumn {
	/** The type that it would have without an override. */
	natural: ColumnType;
	isKey: boolean;
}

export interface TableChange {
	statements: string[];
	tableCreated: boolean;
	columnsAdded: string[];
	columnsWidened: string[];
}

/** In the table and not in the ledger, so that it is gone when someone puts their own table there. */
const CREATED = 'Created by n8n SAP HANA Replicate';
const NEW_TABLE =
	'Send the changes to a new table under Table Renames, which a new copy then fills';

export const isOwnTable = async (target: SqlTarget, table: TargetTable): Promise<boolean> =>
	(await target.commentOf(table))?.startsWith(CREATED) ?? false;

function refuseOtherKey(target: SqlTarget, { name, key }: TargetTable, wanted: string[]): void {
	if (key.length === wanted.length && key.every((column) => wanted.includes(column.name))) return;
	const { quote } = target.dialect;
	const list = columnList(wanted, quote);
	const has = key.length ? `the primary key (${columnList(key, quote)})` : 'no primary key';
	throw new InputError(
		`The target table ${name} has ${has}, but the changes have the key (${list})`,
		key.length
			? `${NEW_TABLE}, or change this one's primary key.`
			: `Run ALTER TABLE ${tableSql(target, name)} ADD PRIMARY KEY (${list}).`,
	);
}

/** The type that holds both what a column has stored and what is to come. */
function widerType({ dialect }: SqlTarget, { type }: TargetColumn, wanted: WantedColumn) {
	if (widens(type.like, wanted.type.like)) return wanted.type;
	const decimal = decimalForBoth(type.like, wanted.type.like);
	return decimal && dialect.typeFor(decimal, wanted.isKey);
}

/** The advice never converts or drops a stored value. */
function tooNarrow(target: SqlTarget, table: string, has: TargetColumn, wanted: WantedColumn) {
	const { retypeSql, renameSql } = target.dialect;
	const [sql, type] = [tableSql(target, table), widerType(target, has, wanted)];
	const aside = `Set it aside (${renameSql(sql, has.name, `${has.name}_old`)}), and a new copy fills a new column`;
	const otherwise = wanted.isKey ? NEW_TABLE : aside;
	return new InputError(
		`Column ${has.name} of the target table ${table} is ${has.type.sql}, which does not hold the ${wanted.type.sql} that the source needs`,
		`${type ? `Change it (${retypeSql(sql, { ...has, type })})` : otherwise}. If you know that the values fit, set its type override to ${has.type.sql}: each value is then checked.`,
	);
}

/** The DDL that gives a table these columns. In someone else's table it only adds columns. */
export async function planTable(
	target: SqlTarget,
	{ name, found }: { name: string; found?: TargetTable },
	wanted: WantedColumn[],
	keyNames: string[],
): Promise<TableChange & { table: TargetTable }> {
	const { addSql, retypeSql, commentSql } = target.dialect;
	if (keyNames.length === 0) {
		throw new InputError(
			`The key for the target table ${name} is not known`,
			'Set Key Columns on the trigger. For Preview, leave Source Table empty and give it test events.',
		);
	}
	if (found) refuseOtherKey(target, found, keyNames);
	const columns = new Map(found?.columns.map((column) => [column.name, { ...column }]));
	const [added, widened, labelled]: TargetColumn[][] = [[], [], []];
	let own: Promise<boolean> | undefined;
	const isOwn = async () => await (own ??= isOwnTable(target, found as TargetTable));
	for (const column of wanted) {
		const has = columns.get(column.name);
		if (!has) {
			added.push(column);
			columns.set(column.name, column);
			continue;
		}
		if (!holds(has.type.like, column.type.like)) {
			const wider = widerType(target, has, column);
			if (wider && (await isOwn())) widened.push(Object.assign(has, { type: wider }));
			// An override says how to create a column. One that holds the source's values stays.
			else if (!holds(has.type.like, column.natural.like))
				throw tooNarrow(target, name, has, column);
		}
		if (column.comment && !has.comment && (await isOwn())) {
			labelled.push(Object.assign(has, { comment: column.comment }));
		}
	}
	const key = (found?.key.map((column) => column.name) ?? keyNames).flatMap(
		(keyName) => columns.get(keyName) ?? [],
	);
	const table = { name, columns: [...columns.values()], key };
	const sql = tableSql(target, name);
	const statements = found
		? [...widened.map((it) => retypeSql(sql, it)), ...added.map((it) => addSql(sql, it))]
		: createStatements(target, table, CREATED);
	statements.push(...commentSql(sql, [...labelled, ...added.filter(({ comment }) => comment)]));
	return {
		table,
		statements,
		tableCreated: !found,
		columnsAdded: found ? added.map((column) => column.name) : [],
		columnsWidened: widened.map((column) => column.name),
	};
}
