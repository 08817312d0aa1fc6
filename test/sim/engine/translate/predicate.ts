import { fail } from '../errors';
import type { Expr, Predicate } from '../syntax/ast';
import { commonType, isLob, nvarchar, requireComparable } from '../types';
import { convert } from './convert';
import { translate, translateAlike, translateAs, translateCondition } from './expression';
import { translateQuery } from './query';
import type { Scope } from './scope';

const membersOf = (expr: Expr) => (expr.kind === 'tuple' ? expr.items : [expr]);

/** Single values or tuples, with each position brought to one type. */
function comparable(scope: Scope, exprs: Expr[]): string[] {
	const rows = exprs.map(membersOf);
	if (rows.some((row) => row.length !== rows[0].length)) fail(269);
	const columns = rows[0].map((_, index) => {
		const { type, values } = translateAlike(
			scope,
			rows.map((row) => row[index]),
		);
		if (isLob(type)) fail(266, `${type.name} type is not comparable`);
		requireComparable(type, 'a comparison');
		return values;
	});
	return rows.map((_, row) => `(${columns.map((values) => values[row]).join(', ')})`);
}

function quantified(scope: Scope, expr: Expr & { kind: 'quantified' }): string {
	const { sql, columns } = translateQuery(scope, expr.query);
	const members = membersOf(expr.operand);
	if (members.length !== columns.length) fail(members.length < columns.length ? 269 : 270);
	const alias = scope.findings.alias();
	const pairs = columns.map((column, index) => {
		const member = translate(scope, members[index], column.type);
		const type = commonType(member.type, column.type);
		requireComparable(type, 'a comparison');
		return [convert(member, type), convert({ sql: `${alias}.x${index}`, type: column.type }, type)];
	});
	const [left, right] = [0, 1].map((side) => pairs.map((pair) => pair[side]).join(', '));
	return `((${left}) ${expr.operator} (SELECT ${right} FROM (${sql}) ${alias}))`;
}

/** The least value of a column that every alternative bounds from below, as key paging does. */
function lowerBound(scope: Scope, alternatives: Expr[]): string | undefined {
	const leading = (expr: Expr): Expr => (expr.kind === 'and' ? leading(expr.operands[0]) : expr);
	const sides = alternatives.map(leading).map((test) => {
		const bounds = test.kind === 'compare' && /^(=|>|>=)$/.test(test.operator);
		if (!bounds || test.left.kind !== 'column' || test.right.kind !== 'parameter') return [];
		return comparable(scope, [test.left, test.right]);
	});
	if (sides.length > 32 || sides.some(([left]) => !left || left !== sides[0][0])) return undefined;
	return `${sides[0][0]} >= LEAST(${sides.map(([, right]) => right).join(', ')})`;
}

const CLOCK_FUNCTION = /^(ADD_(SECONDS|DAYS|MONTHS|YEARS)|CURRENT_(UTC)?(DATE|TIMESTAMP))$/;

/** Made of constants and the clock, and so the same for all rows of a statement. */
function isSteady(expr: Expr): boolean {
	if (expr.kind === 'call')
		return !expr.schema && CLOCK_FUNCTION.test(expr.name) && expr.args.every(isSteady);
	if (expr.kind === 'arithmetic') return isSteady(expr.left) && isSteady(expr.right);
	if (expr.kind === 'negate') return isSteady(expr.operand);
	return ['literal', 'parameter', 'variable'].includes(expr.kind);
}

/**
 * A WHERE clause. PostgreSQL cannot start an index scan at `a > ? OR (a = ? AND b > ?)`, so the
 * bound that such a condition implies is added. Elsewhere that could turn UNKNOWN into FALSE.
 */
export function translateFilter(scope: Scope, expr: Expr): string {
	if (expr.kind === 'and') {
		return expr.operands.map((operand) => translateFilter(scope, operand)).join(' AND ');
	}
	if (expr.kind === 'compare' && expr.right.kind === 'call' && isSteady(expr.right)) {
		// Outside a subquery, PostgreSQL would work out such a cutoff again for every row.
		const [left, right] = comparable(scope, [expr.left, expr.right]);
		return `(${left} ${expr.operator} (SELECT ${right}))`;
	}
	const bound = expr.kind === 'or' && lowerBound(scope, expr.operands);
	return translateCondition(scope, expr) + (bound ? ` AND ${bound}` : '');
}

export function translatePredicate(scope: Scope, expr: Predicate): string {
	const text = (operand?: Expr) => (operand ? translateAs(scope, operand, nvarchar()) : "''");
	switch (expr.kind) {
		case 'and':
		case 'or':
			return `(${expr.operands.map((operand) => translateCondition(scope, operand)).join(` ${expr.kind} `)})`;
		case 'not':
			return `(NOT ${translateCondition(scope, expr.operand)})`;
		case 'isNull':
			return `(${translate(scope, expr.operand).sql} IS NULL)`;
		case 'compare':
			return `(${comparable(scope, [expr.left, expr.right]).join(` ${expr.operator} `)})`;
		case 'like':
			return `(${text(expr.operand)} LIKE ${text(expr.pattern)} ESCAPE ${text(expr.escape)})`;
		case 'regex':
			return `regexp_like(${text(expr.operand)}, ${text(expr.pattern)}, ${text(expr.flags)})`;
		case 'in': {
			const [operand, ...items] = comparable(scope, [expr.operand, ...expr.items]);
			const values = expr.operand.kind === 'tuple' ? 'VALUES ' : '';
			return `(${operand} IN (${values}${items.join(', ')}))`;
		}
		case 'quantified':
			return quantified(scope, expr);
		case 'exists':
			return `EXISTS (${translateQuery(scope, expr.query).sql})`;
	}
}
