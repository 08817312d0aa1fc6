import { escapeLike } from '../../core/catalog/list';
import { requireColumn } from '../../core/catalog/lookup';
import type { Table } from '../../core/catalog/table';
import type { Term } from '../../core/dictionary/terms';
import { InputError } from '../../core/errors';
import { type Bind, checkBindCount, type Compiled, EMPTY_LIST } from '../../core/sql/compile';
import { matchName, qualify, quote } from '../../core/sql/identifier';
import { afterKey } from '../../core/sql/keyset';
import { isEmpty, toList, toText } from '../../core/values/rule';
import { about } from '../shared/statement/values';

interface FormCondition {
	column: string;
	operator: string;
	value?: unknown;
}

/** The fields of Select Rows, with names as they were typed. */
export interface SelectForm {
	columns: string[];
	conditions: FormCondition[];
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

const PATTERN_OPERATORS = ['like', 'contains', 'startsWith'];

/** What a statement needs beyond the form's fields. */
export interface Additions {
	clientFilter?: string;
	/** These three are for SAP Values: how to compare, further columns, and the stored key to start after. */
	terms?: Map<string, Term>;
	extra?: string[];
	after?: unknown[];
}

export function columnsOf(
	table: Table,
	{ columns, page }: SelectForm,
): { names: string[]; pagingKey: string[] } {
	const exact = (typed: string): string => requireColumn(table, String(typed)).name;
	const key = page ? pagingKey(table, page.key.map(exact)) : [];
	const chosen = columns.length > 0 ? columns.map(exact) : table.columns.map(({ name }) => name);
	return { names: [...new Set([...chosen, ...key])], pagingKey: key };
}

export function selectStatement(
	table: Table,
	selection: SelectForm,
	{ clientFilter, terms, extra = [], after }: Additions = {},
): Compiled {
	const exact = (typed: string): string => requireColumn(table, String(typed)).name;
	const operand = (name: string): string => terms?.get(name)?.sql ?? quote(name);
	const { page, limit } = selection;
	const { names, pagingKey: key } = columnsOf(table, selection);
	const columns = [...names, ...extra];
	const conditions = selection.conditions.map((one) =>
		conditionOn(exact(one.column), one, terms?.get(exact(one.column))),
	);
	const start = after ?? startRow(key, page?.after);
	const where = [
		...(clientFilter ? [{ sql: clientFilter, binds: [] }] : []),
		...combined(conditions, selection.any ? 'OR' : 'AND'),
		...(start ? [startAfter(key, start)] : []),
	];
	const [filter] = combined(where, 'AND');
	checkBindCount(filter?.binds.length ?? 0, 'its conditions');
	const order = page
		? key.map(quote)
		: selection.sort.map(
				({ column, direction }) =>
					operand(exact(column)) + (/^desc/i.test(direction) ? ' DESC' : ''),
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

function conditionOn(column: string, { operator, value }: FormCondition, term?: Term): Compiled {
	const label = `value for the column "${column}"`;
	if (!TESTS.has(operator)) throw new InputError(`"${operator}" is not an operator of a condition`);
	const takesList = operator === 'in' || operator === 'notIn';
	if (!operator.endsWith('Null') && (value === undefined || (Array.isArray(value) && !takesList))) {
		throw new InputError(
			`The ${label} is ${value ? 'a list' : 'missing'}`,
			'Check its expression. A list needs the operator Is in List.',
		);
	}
	const [test, values] = about(label, () =>
		term ? storedTest(operator, value, term) : TESTS.get(operator)!(value),
	);
	const binds = values.map((one) => comparedBind(one, label));
	const operand = term?.sql ?? quote(column);
	const sql = `${operand} ${test}`;
	if (!term?.nulls) return { sql, binds };
	const guard = test === 'IS NULL' ? `OR ${operand} IN` : `AND ${operand} NOT IN`;
	return { sql: `(${sql} ${guard} (${term.nulls}))`, binds };
}

/** The test on stored values that answers one on the values that SAP Values shows. */
function storedTest(operator: string, value: unknown, { stored, nulls }: Term): Test {
	const test = TESTS.get(operator)!;
	if (value === null || operator.endsWith('Null')) return test(value);
	if (PATTERN_OPERATORS.includes(operator)) {
		return test(nulls ? toText(value).replace(/[-:]/g, '') : value);
	}
	if (operator === 'in' || operator === 'notIn') return test(toList(value).flatMap(stored));
	const candidates = stored(value);
	if (candidates.length > 1 && operator === 'equal') return among('IN')(candidates);
	if (candidates.length > 1 && operator === 'notEqual') return among('NOT IN')(candidates);
	return test(candidates[0]);
}

function pagingKey(table: Table, chosen: string[]): string[] {
	const key = chosen.length > 0 ? chosen : table.primaryKey;
	if (key.length > 0) return key;
	throw new InputError(
		`"${table.name}" has no primary key to page by`,
		'Choose key columns that are unique together.',
	);
}

/** The key's values in Start After. Undefined for the first page. */
export function startRow(
	key: string[],
	after: unknown,
	mayBeNull: (column: string) => boolean = () => false,
): unknown[] | undefined {
	if (isEmpty(after)) return undefined;
	const row = about('Start After', () => rowOf(after, key));
	const names = Object.keys(row);
	if (names.length === 0) return undefined;
	return key.map((column) => {
		const value = row[matchName(column, names) ?? ''];
		if (value !== undefined && (value !== null || mayBeNull(column))) return value;
		throw new InputError(
			`Start After has no value for the key column "${column}"`,
			'Give the last row of the page before, or nothing for the first page. A key cannot be null.',
		);
	});
}

function startAfter(key: string[], start: unknown[]): Compiled {
	const binds = key.map((column, at) =>
		comparedBind(start[at], `Start After value for "${column}"`),
	);
	const { sql, values } = afterKey(key, binds);
	return { sql, binds: values };
}

/** A key of one column may be given as its bare value. */
function rowOf(after: unknown, key: string[]): Record<string, unknown> {
	const row: unknown =
		typeof after === 'string' && /^\s*\{/.test(after) ? JSON.parse(after) : after;
	const isRow = typeof row === 'object' && row !== null && !('toJSON' in row);
	return isRow ? (row as Record<string, unknown>) : { [key[0]]: row };
}
