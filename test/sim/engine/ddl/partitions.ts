import { type Table, tableSql } from '../catalog/model';
import { fail } from '../errors';
import type { Expr } from '../syntax/ast';
import type { Range } from '../syntax/partitions';
import type { TableChange } from '../syntax/statements';
import { translateCondition } from '../translate/expression';
import { tableSource } from '../translate/from';
import type { Change } from './change';

function within(by: Expr, { min, max }: Range): Expr {
	const compare = (operator: string, right: Expr): Expr => ({
		kind: 'compare',
		operator,
		left: by,
		right,
	});
	if (!max) return compare('=', min!.expr);
	return { kind: 'and', operands: [compare('>=', min!.expr), compare('<', max.expr)] };
}

/** A dropped partition takes its rows along, and no trigger fires. `table` must be a copy. */
export function changePartitions(
	change: Change,
	table: Table,
	{ adds, range }: TableChange & { kind: 'partition' },
): void {
	const { by, ranges = [] } = table.partitioned ?? {};
	if (!by || ranges.length === 0) fail(7, 'the table is not partitioned by range');
	const others = ranges.filter(
		({ min, max }) => min?.text !== range.min?.text || max?.text !== range.max?.text,
	);
	if (adds !== (others.length === ranges.length))
		fail(8, `the table ${adds ? 'already has that' : 'has no such'} partition`);
	table.partitioned = { by, ranges: adds ? [...ranges, range] : others };
	if (adds) return;
	const scope = change.scope.nested(tableSource(table, tableSql(table)));
	const holds = (one: Range) => translateCondition(scope, within(by, one));
	const rows = range.min ? holds(range) : `(${others.map(holds).join(' OR ')}) IS NOT TRUE`;
	change.sql.push(
		'SET LOCAL session_replication_role = replica',
		`DELETE FROM ${tableSql(table)} WHERE ${rows}`,
		'SET LOCAL session_replication_role = origin',
	);
}
