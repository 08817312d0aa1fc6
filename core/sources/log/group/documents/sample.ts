import type { Session, SqlRow } from '../../../../driver/session';
import type { ChangeEvent } from '../../../../pipeline/event';
import type { JsonRow } from '../../../../values/json';
import { keyValues, type Selection } from '../../../table/selection';
import type { TriggerSettings } from '../../../table/settings';
import { readDocuments, tooLarge } from './reader';
import { type Branch, identifier, treeOf } from './tree';

/** One table's events for "Test step". `outline` stands in for them when no table has rows. */
export interface Sample {
	selection: Selection;
	/** The stored row of each event. */
	rows: SqlRow[];
	events: ChangeEvent[];
	outline: ChangeEvent[];
}

const asDocument = (header: ChangeEvent, after: JsonRow): ChangeEvent => ({
	...header,
	before: null,
	after: header.after && after,
	changed: null,
	changes: header.op === 'snapshot' ? [] : [header],
});

/** The headers' samples with their real rows below them. */
export async function sampleDocuments(
	session: Session,
	samples: Sample[],
	settings: TriggerSettings,
): Promise<Sample[]> {
	const tree = treeOf(
		settings.tables,
		samples.map(({ selection }) => selection),
	);
	const outlineOf = (branch: Branch): JsonRow => ({
		...Object.fromEntries(branch.selection.columns.map(({ name }) => [name, null])),
		...Object.fromEntries(
			branch.children.map((child) => [child.selection.table.name, [outlineOf(child)]]),
		),
	});
	const documents: Sample[] = [];
	for (const [at, sample] of samples.entries()) {
		const [branch, events] = [tree[at], [] as ChangeEvent[]];
		if (branch.parent) continue;
		for (const [index, header] of sample.events.entries()) {
			const key = keyValues(branch.selection, sample.rows[index]);
			const read = await readDocuments(session, branch, [key], settings);
			if (!read) throw tooLarge(branch, identifier(branch.selection.key)(key), settings.pageBytes);
			for (const { after } of read.values()) events.push(asDocument(header, after));
		}
		documents.push({
			...sample,
			events,
			outline: [asDocument(sample.outline[0], outlineOf(branch))],
		});
	}
	return documents;
}
