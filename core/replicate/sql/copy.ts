import type { ChangeEvent } from '../../pipeline/event';
import { position } from '../../pipeline/position';
import type { SqlRow } from '../../driver/session';
import { quote } from '../../sql/identifier';
import { createStatements, tableSql } from './ddl';
import type { Target, TargetColumn, TargetTable } from './target';

const COMMENT = 'Keys of a full copy in progress. n8n SAP HANA Replicate drops this at its end';

/** Sorts two reads of one key. A repeated page may be cut differently, so the time comes first. */
const stampOf = (event: ChangeEvent): string =>
	`${new Date(event.timestamp).toISOString()} ${event.position}`;

/**
 * The keys that one source's full copies have brought, in a table per generation beside the target
 * table. They are typed like the target's, so the database decides which keys are equal.
 */
export class CopiedKeys {
	private readonly prefix: string;

	constructor(
		private readonly target: Target,
		ledgerId: string,
	) {
		this.prefix = target.dialect.ownName(`n8n_replicate_copy_${ledgerId}_`);
	}

	async find(generation: number): Promise<TargetTable | undefined> {
		return await this.target.findTable(this.prefix + generation);
	}

	/** `mayCreate` is false once rows have come: a list begun then would lack their keys. */
	async prepare(generation: number, key: TargetColumn[], mayCreate: boolean): Promise<void> {
		const { ownName, typeFor, retypeSql } = this.target.dialect;
		const name = this.prefix + generation;
		const keys = key.map(({ type }, index) => ({ name: ownName(`k${index + 1}`), type }));
		const stamp = {
			name: ownName('stamp'),
			type: typeFor({ name: 'NVARCHAR', length: 500 }, false),
		};
		await this.target.define(async () => {
			const table = await this.find(generation);
			if (table) {
				return keys
					.filter((column, index) => column.type.sql !== table.key[index]?.type.sql)
					.map((column) => retypeSql(tableSql(this.target, name), column));
			}
			const wanted = { name, columns: [...keys, stamp], key: keys };
			return mayCreate ? createStatements(this.target, wanted, COMMENT) : [];
		});
	}

	/** Notes the rows' keys, and gives the rows that the copy has not brought as recently before. */
	async admit<Row extends { key: SqlRow; last: ChangeEvent }>(
		table: TargetTable,
		rows: Row[],
	): Promise<Row[]> {
		const stamp = table.columns.slice(-1);
		const known = await this.target.reader(table, stamp).lookup(rows.map((row) => row.key));
		const newer = rows
			.map((row) => ({ row, stamp: stampOf(row.last) }))
			.filter((read, index) => read.stamp > String(known[index]?.at(-1) ?? ''));
		const entries = newer.map((read) => [...read.row.key, read.stamp]);
		await this.target.upsert(table, stamp, entries);
		return newer.map((read) => read.row);
	}

	/** A condition for the rows of `table` whose keys are not in `copied`. */
	absentSql(table: TargetTable, copied: TargetTable): string {
		const [outer, inner] = [table, copied].map(({ name }) => tableSql(this.target, name));
		const equal = table.key.map(
			({ name }, index) => `${inner}.${quote(copied.key[index].name)} = ${outer}.${quote(name)}`,
		);
		return `NOT EXISTS (SELECT 1 FROM ${inner} WHERE ${equal.join(' AND ')})`;
	}

	/** Drops the lists of copies that have ended or were given up, as of the ledger's position. */
	async dropFinished(applied: string): Promise<void> {
		await this.target.define(async () =>
			(await this.target.tablesStartingWith(this.prefix))
				.filter((name) => position(Number(name.slice(this.prefix.length)), 'copyEnd') <= applied)
				.map((name) => `DROP TABLE ${tableSql(this.target, name)}`),
		);
	}
}
