import { escapeLike } from '../../core/catalog/list';
import { requireColumn } from '../../core/catalog/lookup';
import type { Table } from '../../core/catalog/table';
import { InputError } from '../../core/errors';
import { type Bind, checkBindCount, type Compiled, EMPTY_LIST } from '../../core/sql/compile';
import { matchName, qualify, quote } from '../../core/sql/identifier';
import { afterKey } from '../../core/sql/keyset';
import { isEmpty, toList, toText } from '../../core/values/rule';
import { about } from '../shared/statement/values';

interface Condition {
	column: string;
	operator: string;
	value?: unknown;
}

/** The fields of Select Rows, with names as they were typed. */
export interface Selection {
	columns: string[];
	conditions: Condition[];
	any: boolean;
	sort: Array<{ column: string; direction: string }>;
	page?: { key: string[]; after: unknown };
	limit: number;
}

type Test = [sql: string, values: unknown[]];

const comparedBind = (value: unknown, label: string): Bind => ({
	value,
	label,
	compared: true,
	inCondition: true,
});

const compare = (sign: string) => (value: unknown) => [`${sign} ?`, [value]] as Test;
const like = (before: string) => (value: unknown) =>
	[`LIKE ? ESCAPE '!'`, [value === null ? null : `${before}${escapeLike(toText(value))}%`]] as Test;
const among = (word: string) => (value: unknown) => {
	const members = toList(value);
	return [`${word} (${members.map(() => '?').join(', ') || EMPTY_LIST})`, members] as Test;
};

const TESTS = new Map<string, (value: unknown) => Test>([
	['equal', (value) => (value === null ? ['IS NULL', []] : compare('=')(value))],
	['notEqual', (value) => (value === null ? ['IS NOT NULL', []] : compare('<>')(value))],
	['greater', compare('>')],
	['atLeast', compare('>=')],
	['less', compare('<')],
	['atMost', compare('<=')],
	['like', compare('LIKE')],
	['contains', like('%')],
	['startsWith', like('')],
	['in', among('IN')],
	['notIn', among('NOT IN')],
	['isNull', () => ['IS NULL', []]],
	['isNotNull', () => ['IS NOT NULL', []]],
]);

export function selectStatement(
	table: Table,
	selection: Selection,
	clientFilter?: string,
): Compiled {
	const exact = (typed: string): string => requireColumn(table, String(typed)).name;
	const { page, limit } = selection;
	const key = page ? pagingKey(table, page.key.map(exact)) : [];
	const chosen = selection.columns.map(exact);
	const columns =
		chosen.length > 0 ? [...new Set([...chosen, ...key])] : table.columns.map(({ name }) => name);
	const conditions = selection.conditions.map((one) => conditionOn(exact(one.column), one));
	const where = [
		...(clientFilter ? [{ sql: clientFilter, binds: [] }] : []),
		...combined(conditions, selection.any ? 'OR' : 'AND'),
		...(page ? startAfter(key, page.after) : []),
	];
	const [filter] = combined(where, 'AND');
	checkBindCount(filter?.binds.length ?? 0, 'its conditions');
	const order = page
		? key.map(quote)
		: selection.sort.map(
				({ column, direction }) => quote(exact(column)) + (/^desc/i.test(direction) ? ' DESC' : ''),
			);
	const clauses = [
		`SELECT ${columns.map(quote).join(', ')} FROM ${qualify(table)}`,
		filter && `WHERE ${filter.sql}`,
		order.length > 0 && `ORDER BY ${order.join(', ')}`,
		limit < Infinity && `LIMIT ${limit}`,
	];
	return { sql: clauses.filter(Boolean).join(' '), binds: filter?.binds ?? [] };
}

function combined(parts: Compiled[], word: string): Compiled[] {
	if (parts.length < 2) return parts;
	const sql = `(${parts.map((part) => part.sql).join(` ${word} `)})`;
	return [{ sql, binds: parts.flatMap((part) => part.binds) }];
}

function conditionOn(column: string, { operator, value }: Condition): Compiled {
	const label = `value for the column "${column}"`;
	const test = TESTS.get(operator);
	if (!test) throw new InputError(`"${operator}" is not an operator of a condition`);
	const takesList = operator === 'in' || operator === 'notIn';
	if (!operator.endsWith('Null') && (value === undefined || (Array.isArray(value) && !takesList))) {
		throw new InputError(
			`The ${label} is ${value ? 'a list' : 'missing'}`,
			'Check its expression. A list needs the operator Is in List.',
		);
	}
	const [sql, values] = about(label, () => test(value));
	const binds = values.map((one) => comparedBind(one, label));
	return { sql: `${quote(column)} ${sql}`, binds };
}

function pagingKey(table: Table, chosen: string[]): string[] {
	const key = chosen.length > 0 ? chosen : table.primaryKey;
	if (key.length > 0) return key;
	throw new InputError(
		`"${table.name}" has no primary key to page by`,
		'Choose key columns that are unique together.',
	);
}

function startAfter(key: string[], after: unknown): Compiled[] {
	if (isEmpty(after)) return [];
	const row = about('Start After', () => rowOf(after, key));
	const names = Object.keys(row);
	if (names.length === 0) return [];
	const binds = key.map((column): Bind => {
		const value = row[matchName(column, names) ?? ''];
		if (value !== undefined && value !== null) {
			return comparedBind(value, `Start After value for "${column}"`);
		}
		throw new InputError(
			`Start After has no value for the key column "${column}"`,
			'Give the last row of the page before, or nothing for the first page. A key cannot be null.',
		);
	});
	const { sql, values } = afterKey(key, binds);
	return [{ sql, binds: values }];
}

/** A key of one column may be given as its bare value. */
function rowOf(after: unknown, key: string[]): Record<string, unknown> {
	const row: unknown =
		typeof after === 'string' && /^\s*\{/.test(after) ? JSON.parse(after) : after;
	const isRow = typeof row === 'object' && row !== null && !('toJSON' in row);
	return isRow ? (row as Record<string, unknown>) : { [key[0]]: row };
}
