import { findTable } from '../catalog/lookup';
import type { Table, TableName } from '../catalog/table';
import { HanaCode, hasCode, retryRolledBack } from '../driver/error';
import type { Session } from '../driver/session';
import { Failure, messageOf } from '../errors';
import { qualify } from '../sql/identifier';
import { addColumnsSql, alterColumnSql, createIndexesSql, createTableSql } from './ddl';
import type { ColumnDefinition, TableDefinition } from './ddl';

export interface EnsuredTable {
	/** As the catalog has it now. Where another session was faster, the types are that session's. */
	table: Table;
	/** What this call did itself. */
	created: boolean;
	added: string[];
}

function missingColumns(wanted: TableDefinition, table: Table): ColumnDefinition[] {
	const present = new Set(table.columns.map(({ name }) => name));
	return wanted.columns.filter(({ name }) => !present.has(name));
}

/** The statements that `ensureTable` would run. */
export function plannedDdl(wanted: TableDefinition, table: Table | undefined): string[] {
	if (!table) return [createTableSql(wanted), ...createIndexesSql(wanted)];
	const missing = missingColumns(wanted, table);
	return missing.length > 0 ? [addColumnsSql(table, missing)] : [];
}

/** Resolves with HANA's refusal when the table or one of the columns exists already. */
async function race(session: Session, sql: string): Promise<unknown> {
	return await retryRolledBack(async () => await session.execute(sql)).then(
		() => undefined,
		(error: unknown) => {
			if (hasCode(error, HanaCode.duplicateTable, HanaCode.duplicateColumn)) return error;
			throw error;
		},
	);
}

async function createIndexes(session: Session, wanted: TableDefinition): Promise<void> {
	const statements = createIndexesSql(wanted);
	for (const [done, sql] of statements.entries()) {
		await retryRolledBack(async () => await session.execute(sql)).catch((cause: unknown) => {
			throw new Failure(`The table was created, but an index was not: ${messageOf(cause)}`, {
				hint: `Later runs leave the table as it is. Run: ${statements.slice(done).join('; ')}`,
				cause,
			});
		});
	}
}

/**
 * Creates the table, or adds the columns that it lacks; existing columns never change. HANA has no
 * IF NOT EXISTS, so whoever loses a race reads the catalog again. Not inside a transaction: DDL commits.
 */
export async function ensureTable(
	session: Session,
	wanted: TableDefinition,
	evolve: boolean,
): Promise<EnsuredTable> {
	const done = { created: false, added: [] as string[] };
	let previous: { sql: string; refusal: unknown } | undefined;
	for (;;) {
		const table = await findTable(session, wanted.schema, wanted.name);
		const missing = table && evolve ? missingColumns(wanted, table) : [];
		if (table && missing.length === 0) return { table, ...done };
		const sql = table ? addColumnsSql(table, missing) : createTableSql(wanted);
		if (sql === previous?.sql) throw invisible(wanted, previous.refusal);
		previous = { sql, refusal: await race(session, sql) };
		if (previous.refusal) continue;
		done.added.push(...missing.map(({ name }) => name));
		if (!table) {
			done.created = true;
			await createIndexes(session, wanted);
		}
	}
}

/** Executions that widen one column at once give it the same type. */
export async function widenColumns(
	session: Session,
	table: TableName,
	columns: ColumnDefinition[],
): Promise<void> {
	for (const column of columns) {
		await retryRolledBack(async () => await session.execute(alterColumnSql(table, column)));
	}
}

function invisible(wanted: TableDefinition, cause: unknown): Failure {
	const reason = cause ? `: ${messageOf(cause)}` : '';
	return new Failure(`The catalog does not show ${qualify(wanted)} as HANA has it${reason}`, {
		hint: 'The name may belong to an object or a hidden column that this user cannot see. Grant the user access to it, or choose another name.',
		cause,
	});
}
