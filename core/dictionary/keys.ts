import { fullName, type TableName } from '../catalog/table';
import type { Session, SqlRow, SqlValue } from '../driver/session';
import { Failure } from '../errors';
import { qualify, quote } from '../sql/identifier';
import { type MomentForm, storedMoments } from './moments';
import { rowsByKey } from './rows';

export interface KeyColumn {
	name: string;
	form?: MomentForm;
}

const HINT =
	'Leave such rows out with a filter on the stored value, or switch SAP Values off. A trigger also goes on once the rows are corrected and the table is reloaded.';

/** No two keys may become one, so an invalid value cannot become null here. */
export function readKeyMoment(
	table: TableName,
	{ name, form }: Required<KeyColumn>,
	stored: string,
): string | null {
	const value = form.read(form.initials.includes(stored) ? form.initials[0] : stored);
	if (value !== undefined) return value;
	throw new Failure(`The key column ${name} of ${fullName(table)} holds an invalid ${form.kind}`, {
		hint: `The value is "${stored}". ${HINT}`,
	});
}

const combinations = (choices: SqlValue[][]): SqlRow[] =>
	choices.reduce<SqlRow[]>(
		(rows, values) => rows.flatMap((row) => values.map((value) => [...row, value])),
		[[]],
	);

/** Every stored key that a converted key can stand for. At most one of them exists. */
export const storedKeys = (key: KeyColumn[], converted: SqlRow): SqlRow[] =>
	combinations(
		key.map(({ form }, at) => (form ? storedMoments(form, converted[at]) : [converted[at]])),
	);

/** Zeros and blanks both mean "no date". Fails if two rows differ in nothing else. */
export async function refuseTwins(
	session: Session,
	table: TableName,
	key: KeyColumn[],
	keys: SqlRow[],
): Promise<void> {
	const spellings = (at: number, value: SqlValue): SqlValue[] => {
		const initials: SqlValue[] = key[at].form?.initials ?? [];
		return initials.includes(value) ? initials : [value];
	};
	const mixed: string[] = [];
	for (const [at, { name, form }] of key.entries()) {
		if (!form || form.initials.length === 1) continue;
		const seen = form.initials.filter((initial) => keys.some((row) => row[at] === initial));
		if (seen.length === 0) continue;
		const others = form.initials.filter((initial) => initial !== seen[0]);
		const sql = `SELECT 1 FROM ${qualify(table)} WHERE ${quote(name)} IN (${others.map(() => '?')}) LIMIT 1`;
		if (seen.length > 1 || (await session.query(sql, others)).rows.length > 0) mixed.push(name);
	}
	if (mixed.length === 0) return;
	const twins = keys.flatMap((row) =>
		combinations(row.map((value, at) => spellings(at, value))).filter((twin) =>
			twin.some((value, at) => value !== row[at]),
		),
	);
	const names = key.map(({ name }) => name);
	const found = await rowsByKey(session, table, { key: names, wanted: [] }, twins);
	const twin = twins.find((_, index) => found[index]);
	if (twin === undefined) return;
	throw new Failure(
		`Two keys of ${fullName(table)} would become one: ${mixed.join(', ')} holds zeros in one and blanks in the other`,
		{ hint: `One of them is ${JSON.stringify(twin)}. ${HINT}` },
	);
}
