import { InputError } from '../../errors';
import { qualify, quote } from '../../sql/identifier';
import type { Target, TargetColumn, TargetTable } from './target';

export const tableSql = ({ schema }: Pick<Target, 'schema'>, name: string): string =>
	qualify({ schema, name });

export const columnList = (columns: Array<{ name: string }>, prefix = ''): string =>
	columns.map(({ name }) => prefix + quote(name)).join(', ');

export const definitionOf = ({ name, type }: TargetColumn): string => `${quote(name)} ${type.sql}`;

/** Only keys are NOT NULL: the empty date arrives as null, and a column may not be captured. */
export function createStatements(target: Target, table: TargetTable, comment: string): string[] {
	const lines = [
		...table.columns.map(
			(column) => definitionOf(column) + (table.key.includes(column) ? ' NOT NULL' : ''),
		),
		`PRIMARY KEY (${columnList(table.key)})`,
	];
	const definitions = `(\n  ${lines.join(',\n  ')}\n)`;
	return target.dialect.createSql(tableSql(target, table.name), definitions, comment);
}

/** PostgreSQL would cut a long name short, and two names could become one. */
export function checkName({ dialect }: Target, name: string, option: string): void {
	if (Buffer.byteLength(name) > dialect.maxNameBytes) {
		throw new InputError(
			`The name ${name} is longer than the ${dialect.maxNameBytes} bytes that the target allows`,
			`Give it a shorter name under ${option}.`,
		);
	}
}
