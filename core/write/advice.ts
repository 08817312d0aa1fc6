import type { TableColumn } from '../catalog/table';
import type { ValueError } from '../values/error';
import { familyOf, isNumeric } from '../values/family';
import { parseMoment } from '../values/momentText';
import { unlessRefused } from './infer';
import type { Plan } from './plan';
import { RowError } from './row';
import type { SourceRow } from './row';
import { SAP_DATE_HINT } from './sapDate';
import { wideningSql } from './widen';
import type { ColumnWriter } from './writers';

export interface BadValue {
	row: SourceRow;
	column: TableColumn;
	writer: ColumnWriter;
	value: unknown;
	error: ValueError;
}

/** A value that is too long because of a mistake, which a wider column would only store. */
function mistakeIn({ column: { type }, value, error }: BadValue): string | undefined {
	if (error.reason !== 'tooLong' || typeof value !== 'string') return undefined;
	const { length = 0 } = type;
	if (value.trim().length < value.length && value.trim().length <= length) {
		return 'Remove the spaces around it.';
	}
	const isMoment = unlessRefused((text) => parseMoment(text, 'DMY'), value.trim());
	if ((length === 8 || length === 6) && isMoment && /\D/.test(value)) return SAP_DATE_HINT;
	return /\t|;.*;/.test(value) ? 'Check that its row was split at the right delimiter.' : undefined;
}

/** A key that is too precise is a wrong key, and text in a number or date column is a wrong cell. */
function wantsWider({ column, error }: BadValue, { target, wanted }: Plan): boolean {
	const { table, keys } = target;
	const isNew = wanted.columns.some(({ name }) => name === column.name);
	if (table.kind !== 'table' || isNew || column.generated) return false;
	if (error.reason !== 'precision') return ['tooLong', 'outOfRange'].includes(error.reason);
	return ![...keys, ...table.primaryKey].includes(column.name);
}

function hintOf({ column: { type }, error }: BadValue): string {
	const { reason, hint = 'Correct the value.' } = error;
	if (reason !== 'precision' || familyOf(type) === 'date') return hint;
	return isNumeric(type)
		? 'Turn on "Round to Scale" to round it.'
		: `${hint} "Round to Scale" cuts fractions of a second.`;
}

/** Says what to do about each value. Where a wider type helps, one ALTER takes all of its column's. */
export function explain(values: BadValue[], plan: Plan): RowError[] {
	const groups = new Map<TableColumn, BadValue[]>();
	for (const bad of values) {
		if (!wantsWider(bad, plan) || mistakeIn(bad)) continue;
		if (!groups.get(bad.column)?.push(bad)) groups.set(bad.column, [bad]);
	}
	const alters = new Map<BadValue, string | undefined>();
	for (const [column, group] of groups) {
		const refused = group.map(({ writer, value }) => unlessRefused(writer.prepare, value));
		const alter = wideningSql(plan.target.table, column, refused, group[0].writer.options);
		for (const bad of group) alters.set(bad, alter);
	}
	return values.map((bad) => {
		const alter = alters.get(bad);
		const more = alter ? ` To have the column take such values, run: ${alter}` : '';
		const hint = mistakeIn(bad) ?? hintOf(bad) + more;
		return new RowError(bad.row, [bad.column.name], bad.error.message, { hint });
	});
}
