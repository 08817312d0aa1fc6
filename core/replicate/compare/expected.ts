import type { SqlType } from '../../driver/session';
import { hanaHash } from '../../sources/table/checksum';
import { quote } from '../../sql/identifier';
import { typeSql } from '../../sql/type';
import { familyOf, type Family } from '../../values/family';
import { isText } from '../sql/capacity';
import type { TargetField } from '../sql/field';
import type { HashedColumn } from './hashed';
import type { SourceTable } from './source';

/** How SAP's digits are printed: each number is a group of that many. */
const SAP_DATE = [4, '-', 2, '-', 2];
const SAP_TIME = [2, ':', 2, ':', 2];

function punctuated(digits: string, pattern: Array<number | string>): string {
	let end = 0;
	const parts = pattern.map((part) =>
		typeof part === 'string'
			? `'${part}'`
			: `SUBSTRING(${digits}, ${(end += part) - part + 1}, ${part})`,
	);
	return parts.join(' || ');
}

/** Digits that the target holds as a date or time. Undefined for other columns. */
function sapMomentText(sql: string, stored: SqlType, family: Family): string | undefined {
	if (isText(stored) && family === 'date' && stored.length === 8) {
		return `CASE WHEN TRIM(${sql}) NOT IN ('', '00000000') THEN ${punctuated(sql, SAP_DATE)} END`;
	}
	if (isText(stored) && family === 'time' && stored.length === 6) {
		return `CASE WHEN TRIM(${sql}) <> '' THEN ${punctuated(sql, SAP_TIME)} END`;
	}
	if (familyOf(stored) !== 'decimal' || family !== 'timestamp') return undefined;
	const digits = `REPLACE(TO_NVARCHAR(${sql}), '.', '') || '0000000'`;
	return `CASE WHEN ${sql} <> 0 THEN ${punctuated(digits, [...SAP_DATE, ' ', ...SAP_TIME, '.', 7])} END`;
}

/** Whether the target drops the spaces at the end of this field, as PostgreSQL's char(n) does. */
export const dropsSpaces = ({ column, encode, decode }: TargetField): boolean =>
	column.type.like.name === 'NCHAR' && decode(encode(' ')) === '';

function expectedText({ converter }: SourceTable, field: TargetField, stored: SqlType): string {
	const { name, type, column } = field;
	const held = column.type.like;
	const amount = converter?.amountSql(name);
	if (amount) return hanaHash.text(`CAST(${amount} AS ${typeSql(type)})`, type);
	const family = familyOf(converter?.momentForm(name) ? type : held);
	const text = sapMomentText(quote(name), stored, family) ?? hanaHash.text(quote(name), stored);
	if (familyOf(type) !== 'timestamp') return dropsSpaces(field) ? `RTRIM(${text})` : text;
	// As in an item, which has three digits after the point unless it needs seven.
	if (isText(held)) return `REPLACE(REPLACE(${text} || 'Z', '0000Z', 'Z'), ' ', 'T')`;
	return held.scale === 6 ? `SUBSTRING(${text}, 1, 26) || '0'` : text;
}

/**
 * A source column, hashed as the target would store it. Where that way is not known here, as for
 * most type overrides, the hashes differ and the rows are compared by value.
 */
export function expectedColumn(source: SourceTable, field: TargetField): HashedColumn {
	const [{ type }] = source.stored.filter(({ name }) => name === field.name);
	return {
		name: field.name,
		sql: quote(field.name),
		type,
		text: expectedText(source, field, type),
	};
}
