import { createHash } from 'node:crypto';

import type { SqlRow, SqlType } from '../../driver/session';
import { Failure } from '../../errors';
import { createStatements, tableSql } from './ddl';
import type { Stream } from '../stream';
import type { Target } from './target';

const FORMAT = 1;
const NAME = 'n8n_replicate_ledger';
const COMMENT = 'How far n8n SAP HANA Replicate has applied each source to each table';
const text = (length: number): SqlType => ({ name: 'NVARCHAR', length });
const COLUMNS: Record<string, SqlType> = {
	id: text(24),
	format_version: { name: 'INTEGER' },
	source_name: text(5000),
	source_schema: text(500),
	source_table: text(500),
	target_table: text(127),
	last_position: text(500),
	// Null until the source has written to the target table that is there now.
	written_at: { name: 'SECONDDATE' },
};

/** The row that says how far one source's table has been applied to one target table. */
export class LedgerEntry {
	readonly id: string;
	private readonly ledger: string;
	private readonly names: string[];

	constructor(
		private readonly target: Target,
		{ source, schema, table }: Stream,
		private readonly targetTable: string,
	) {
		this.names = [source, schema, table, targetTable];
		this.id = createHash('sha256').update(JSON.stringify(this.names)).digest('hex').slice(0, 24);
		this.ledger = tableSql(target, target.dialect.ownName(NAME));
	}

	/** Creates the row if need be, and gives its position, which others may move until `lock`. */
	async open(): Promise<string | undefined> {
		const row = await this.read();
		if (row) return positionIn(row);
		const sql = `INSERT INTO ${this.ledger} (id, format_version, source_name, source_schema, source_table, target_table)
			${this.bound('VALUES (?, ?, ?, ?, ?, ?)')}`;
		return await this.target.execute(sql, [this.id, FORMAT, ...this.names]).then(
			() => undefined,
			async (error: unknown) => {
				const theirs = await this.read();
				if (!theirs) throw error;
				return positionIn(theirs);
			},
		);
	}

	/** Holds every other page of this source and table back until the transaction ends. */
	async lock(): Promise<string | undefined> {
		const row = await this.read(' FOR UPDATE');
		if (row) return positionIn(row);
		throw new Failure(`The ledger row of ${this.targetTable} was deleted during this run`, {
			temporary: true,
		});
	}

	async moveTo(position: string, { wrote }: { wrote: boolean }): Promise<void> {
		const now = new Date().toISOString().slice(0, 19).replace('T', ' ');
		await (wrote
			? this.update('last_position = ?, written_at = ? WHERE id = ?', [position, now, this.id])
			: this.update('last_position = ? WHERE id = ?', [position, this.id]));
	}

	/** Whether another source has written the target table. */
	async isShared(): Promise<boolean> {
		return (await this.writers()).some(([id]) => id !== this.id);
	}

	/**
	 * For a target table that was not found: what any source has applied went with it. Tells whether
	 * this source had written it.
	 */
	async forgetDroppedTable(): Promise<boolean> {
		const writers = await this.writers();
		// A concurrent page may have created the table and written to it since it was looked for.
		if (writers.length === 0 || (await hasTable(this.target, this.targetTable))) return false;
		for (const writer of writers) {
			await this.update(
				'last_position = NULL, written_at = NULL WHERE id = ? AND last_position = ?',
				writer,
			);
		}
		return writers.some(([id]) => id === this.id);
	}

	private async writers(): Promise<SqlRow[]> {
		const where = this.bound('target_table = ? AND written_at IS NOT NULL');
		const sql = `SELECT id, last_position FROM ${this.ledger} WHERE ${where}`;
		return await this.target.query(sql, [this.targetTable]);
	}

	private async read(suffix = ''): Promise<SqlRow | undefined> {
		const sql = `SELECT format_version, last_position FROM ${this.ledger} WHERE ${this.bound('id = ?')}`;
		return (await this.target.query(sql + suffix, [this.id]))[0];
	}

	private async update(clauses: string, values: SqlRow): Promise<void> {
		await this.target.execute(`UPDATE ${this.ledger} SET ${this.bound(clauses)}`, values);
	}

	/** Only for our own text: a schema's name may hold a question mark. */
	private bound(sql: string): string {
		let count = 0;
		return sql.replaceAll('?', () => this.target.dialect.parameter(++count));
	}
}

const hasTable = async (target: Target, name: string): Promise<boolean> =>
	(await target.tablesStartingWith(name)).includes(name);

function positionIn([format, position]: SqlRow): string | undefined {
	if (Number(format) > FORMAT) {
		throw new Failure(`The ledger has format ${format}, and this version knows format ${FORMAT}`, {
			hint: 'A newer version of n8n-nodes-sap-hana has written to this target. Update the package.',
		});
	}
	return position === null ? undefined : String(position);
}

export async function createLedger(target: Target): Promise<void> {
	const { ownName, typeFor } = target.dialect;
	const name = ownName(NAME);
	await target.define(async () => {
		if (await hasTable(target, name)) return [];
		const columns = Object.entries(COLUMNS).map(([column, type]) => ({
			name: ownName(column),
			type: typeFor(type, false),
		}));
		return createStatements(target, { name, columns, key: [columns[0]] }, COMMENT);
	});
}
