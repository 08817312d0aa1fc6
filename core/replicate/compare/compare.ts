import type { Session } from '../../driver/session';
import { InputError } from '../../errors';
import { CopyNeeded } from '../../pipeline/copyRequest';
import type { TargetField } from '../sql/field';
import { planLayout } from '../sql/layout';
import type { SqlTarget } from '../sql/target';
import { differencesIn } from './differences';
import { Findings, type Comparison } from './findings';
import { onBoth, openSource, Pair, type Subject } from './pair';
import { Recheck } from './recheck';
import { suspectsOf } from './suspects';

export interface CompareOptions {
	/** How many rows of each kind are listed. All are counted. */
	listLimit: number;
	/** How long a change on its way is given to arrive. With 0, the first look counts. */
	recheckMs: number;
	signal?: AbortSignal;
}

function missingTable({ table, entry }: Subject, target: SqlTarget, name: string): Error {
	const reason = `target has no table ${name} in the schema ${target.schema}`;
	if (entry) return new CopyNeeded(table, `the ${reason}`);
	return new InputError(`The ${reason}`, 'Check Target Schema. Repair creates and fills a table.');
}

/** Changes and locks nothing, on either side. */
export async function compareTable(
	session: Session,
	subject: Subject,
	target: SqlTarget,
	{ listLimit, recheckMs, signal }: CompareOptions,
): Promise<Comparison> {
	const findings = new Findings(listLimit);
	const source = await openSource(session, subject);
	const { layout, tableCreated, columnsAdded } = await planLayout(
		target,
		subject.mapping,
		source.schema,
	);
	if (tableCreated) throw missingTable(subject, target, layout.table.name);
	const isMissing = (field?: TargetField): boolean =>
		columnsAdded.some((name) => name === field?.column.name);
	const pair = await Pair.open(subject, source, target, {
		...layout,
		values: layout.values.filter((field) => !isMissing(field)),
		current: isMissing(layout.mark) ? undefined : layout.current,
	});
	const rows = await onBoth(async (side) => await pair.hashed[side].count());
	const recheck = new Recheck(pair, findings, { ms: subject.entry ? recheckMs : 0, signal });
	for await (const suspects of suspectsOf(pair, rows)) {
		await recheck.add(await differencesIn(pair, suspects));
	}
	await recheck.settle();
	const missingColumns = layout.values.filter(isMissing).map(({ name }) => name);
	return findings.result(subject, pair, rows, missingColumns);
}
