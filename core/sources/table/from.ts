import type { TableName } from '../../catalog/table';
import { literal, qualify, quote } from '../../sql/identifier';

/** A table as it follows FROM. `parameters` are a calculation view's inputs, named without `$$`. */
export function fromSql(table: TableName, parameters: Record<string, string> = {}): string {
	const inputs = Object.entries(parameters).map(
		([name, value]) => `PLACEHOLDER.${quote(`$$${name}$$`)} => ${literal(String(value))}`,
	);
	return inputs.length > 0 ? `${qualify(table)} (${inputs.join(', ')})` : qualify(table);
}
