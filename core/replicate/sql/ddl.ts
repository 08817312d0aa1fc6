import { InputError } from '../../errors';
import { columnList } from '../../sql/identifier';
import type { Dialect, SqlTarget, TargetColumn, TargetTable } from './target';

export const tableSql = ({ dialect, schema }: SqlTarget, name: string): string =>
	`${dialect.quote(schema)}.${dialect.quote(name)}`;

export const definitionOf = ({ name, type }: TargetColumn, quote: Dialect['quote']): string =>
	`${quote(name)} ${type.sql}`;

/** Only keys are NOT NULL: the empty date arrives as null, and a column may not be captured. */
export function createStatements(target: SqlTarget, table: TargetTable, comment: string): string[] {
	const { quote, createSql } = target.dialect;
	const lines = [
		...table.columns.map(
			(column) => definitionOf(column, quote) + (table.key.includes(column) ? ' NOT NULL' : ''),
		),
		`PRIMARY KEY (${columnList(table.key, quote)})`,
	];
	return createSql(tableSql(target, table.name), `(\n  ${lines.join(',\n  ')}\n)`, comment);
}

/** PostgreSQL would cut a long name short, and two names could become one. */
export function checkName({ dialect }: SqlTarget, name: string, option: string): void {
	if (Buffer.byteLength(name) > dialect.maxNameBytes) {
		throw new InputError(
			`The name ${name} is longer than the ${dialect.maxNameBytes} bytes that the target allows`,
			`Give it a shorter name under ${option}.`,
		);
	}
}
