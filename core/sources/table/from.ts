import type { TableName } from '../../catalog/table';
import { InputError } from '../../errors';
import { literal, qualify, quote } from '../../sql/identifier';

/** A table as it follows FROM. `parameters` are a calculation view's inputs, named without `$$`. */
export function fromSql(table: TableName, parameters: Record<string, string> = {}): string {
	const inputs = Object.entries(parameters).map(
		([name, value]) => `PLACEHOLDER.${quote(`$$${name}$$`)} => ${literal(String(value))}`,
	);
	return inputs.length > 0 ? `${qualify(table)} (${inputs.join(', ')})` : qualify(table);
}

/** Lines of `NAME = value`. Quotes around a value are not part of it, unless it is a list such as `'a','b'`. */
export function parseParameters(text: string): Record<string, string> | undefined {
	const lines = text.split('\n').filter((line) => line.trim() !== '');
	const entries = lines.map((line) => {
		const at = line.indexOf('=');
		const name = line
			.slice(0, Math.max(at, 0))
			.trim()
			.replace(/^"?\$\$|\$\$"?$/g, '');
		if (name === '')
			throw new InputError(
				'Input Parameters takes one name and value per line, such as P_YEAR = 2026',
			);
		const value = line.slice(at + 1).trim();
		return [
			name,
			/^'(?:[^']|'')*'$/.test(value) ? value.slice(1, -1).replaceAll("''", "'") : value,
		];
	});
	if (new Set(entries.map(([name]) => name)).size < entries.length)
		throw new InputError(
			'Input Parameters names a parameter twice',
			"Write several values as 'a','b'.",
		);
	return entries.length > 0 ? (Object.fromEntries(entries) as Record<string, string>) : undefined;
}
