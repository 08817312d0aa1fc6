import { fullName } from '../../catalog/table';
import { Failure, InputError } from '../../errors';
import { CopyNeeded } from '../../pipeline/copyRequest';
import type { ChangeEvent } from '../../pipeline/event';
import { generationOf, phaseOf } from '../../pipeline/position';
import type { TableSchema } from '../../pipeline/schema';
import { advance, dueAfter, isAt, startsAfresh } from '../chain';
import { addedColumns } from '../guess';
import { strayRules } from '../mapping';
import { stepsOf } from '../page';
import type { TableChanges } from '../sink';
import { CopyLists } from './copy';
import { isOwnTable } from './definition';
import { defineDelta, unrepeated } from './delta';
import { refuseDrift, refuseLostDefinition, refuseOtherValues } from './drift';
import { defineLayout, type Layout, type LayoutPlan } from './layout';
import {
	entryWith,
	lockEntries,
	openEntry,
	saveEntry,
	type ApplySettings,
	type LedgerEntry,
} from './ledger';
import { Replica } from './replica';
import { addCounts, WARNINGS, type TableReport } from './report';
import { defineOwners, Owners, standingOf, type Ownership } from './sharing';
import { hasOtherRow, isUnclear, ownsRows, sweep, undecidedRows } from './sweep';
import type { SqlTarget } from './target';
import { observe } from './witness';

export interface IntakeOptions extends ApplySettings {
	/** Whether the caller runs Repair for a report with `needsRepair`. If not, a hole needs a copy. */
	canRepair(schema: TableSchema): boolean;
}

/** Runs the DDL that the changes need, and reports it. */
export async function defineFor(
	target: SqlTarget,
	changes: TableChanges,
	{ mapping }: ApplySettings,
	report: TableReport,
	approve?: (plan: LayoutPlan) => void,
): Promise<Layout> {
	const { schema } = changes;
	const guessed = addedColumns(changes);
	const plan = await defineLayout(target, mapping, schema, { guessed, approve });
	const { layout, tableCreated, columnsAdded, columnsWidened } = plan;
	Object.assign(report, { tableCreated, columnsAdded, columnsWidened });
	report.warnings.push(
		...strayRules(mapping, { ...schema, columns: [...schema.columns, ...guessed] }),
	);
	return layout;
}

/** One table's part of a page: DDL before the transaction, rows inside it, tidying after it. */
export class Intake {
	private id = '';
	/** Absent when no event is due. */
	private layout?: Layout;
	private replaced: LedgerEntry[] = [];
	private adopted?: boolean;
	/** The ledger's position, if a copy may have ended or been given up by now. */
	private copiesEndedAt?: string;

	constructor(
		private readonly target: SqlTarget,
		private readonly changes: TableChanges,
		private readonly options: IntakeOptions,
		readonly report: TableReport,
	) {}

	async prepare(): Promise<void> {
		const { target, changes, options, report } = this;
		const { id, entries } = await openEntry(
			target,
			changes.source,
			changes.schema,
			report.targetTable,
		);
		this.id = id;
		const entry = entryWith(id, entries);
		const due = dueAfter(entry.progress, changes.events);
		// A check is never due, but the Repair that follows it writes.
		if (due.length > 0 || changes.events.some(({ op }) => op === 'check')) {
			await refuseOtherValues(target, { id, entries }, changes.schema, options);
		}
		if (due.length === 0) return;
		const continues = entry.writes && !startsAfresh(entry.progress, due);
		const layout = await defineFor(target, changes, options, report, (plan) => {
			if (continues) refuseLostDefinition(entry, plan);
		});
		this.layout = layout;
		if (this.sortsOutRepeats) await defineDelta(target, id);
		// A new entry may begin to write at any moment, also in this very page. That of test events has a schema.
		const likely = entries.map((it) =>
			it.progress.position || it.schema ? it : { ...it, writes: it.id !== id },
		);
		if (this.standingIn(likely, due).sharers.length > 0) await defineOwners(target, layout);
		for (const [at, [{ op, position }]] of stepsOf(due).entries()) {
			if (op !== 'copyStart' && (at > 0 || (op !== 'snapshot' && op !== 'copyEnd'))) continue;
			const generation = generationOf(position);
			const mayCreate =
				op === 'copyStart' || isAt(entry.progress.position, generation, 'copyStart');
			await new CopyLists(target, id).define(generation, layout.table.key, mayCreate);
		}
	}

	async apply(): Promise<void> {
		const { target, changes, layout, report } = this;
		const { canRepair, ...settings } = this.options;
		const { schema, events } = changes;
		const entries = await lockEntries(target, report.targetTable);
		const entry = entryWith(this.id, entries);
		const isFresh = startsAfresh(entry.progress, dueAfter(entry.progress, events));
		if (!isFresh) refuseReplaced(entry, entries);
		const { due, progress, hasHole } = advance(entry.progress, changes, canRepair(schema));
		const needsRepair = hasHole || (entry.needsRepair && !isFresh);
		if (needsRepair && !canRepair(schema)) {
			throw new CopyNeeded(schema, 'the target lacks changes, and Repair has not finished');
		}
		Object.assign(report, { needsRepair, skipped: events.length - due.length });
		if (generationOf(report.position) < generationOf(progress.position ?? '')) {
			report.warnings.push(WARNINGS.olderGeneration);
		}
		if (isFresh || events.some(({ op }) => op === 'copyEnd'))
			this.copiesEndedAt = progress.position;
		if (due.length === 0) return;
		if (!layout) throw new Failure('The ledger went back during this run', { temporary: true });
		if (!isFresh) await refuseDrift(target, layout, entry, { ...report, ...settings, schema });

		const standing = this.standingIn(entries, due);
		const replica = new Replica(target, layout, await this.join(layout, entry, standing));
		const { replaces } = standing;
		this.adopted = replaces.length > 0 ? replaces.every((it) => it.adopted) : entry.adopted;
		if ((isFresh || !entry.writes) && !(await hasOtherRow(replica))) await this.adopt(replica);
		for (const step of stepsOf(due)) await this.applyStep(replica, step, standing);
		addCounts(report, layout.losses);
		const keys = replica.lastKeys ?? (isFresh ? [] : (entry.witness?.keys ?? []));
		const witness = await observe(target, layout, keys);
		const { owner } = standing;
		await saveEntry(target, entry, {
			...settings,
			schema,
			progress,
			owner,
			adopted: this.adopted,
			needsRepair,
			witness,
			writes: true,
			replaced: undefined,
		});
	}

	async tidy(): Promise<void> {
		const { target, copiesEndedAt } = this;
		if (copiesEndedAt) await new CopyLists(target, this.id).dropFinished(copiesEndedAt);
		for (const { id } of this.replaced) await new CopyLists(target, id).dropFinished();
	}

	/** ODP is the source without an origin. A mirror ends the same whatever comes twice. */
	private get sortsOutRepeats(): boolean {
		return Boolean(this.options.mapping.history) && !this.changes.schema.origin;
	}

	private standingIn(entries: LedgerEntry[], due: ChangeEvent[]): Ownership {
		const takesAll = this.options.afterCopy === 'remove' && phaseOf(due[0].position) !== 'changes';
		return standingOf(entryWith(this.id, entries), entries, this.changes.schema, takesAll);
	}

	private async join(
		layout: Layout,
		entry: LedgerEntry,
		standing: Ownership,
	): Promise<Owners | undefined> {
		this.replaced = standing.replaces;
		for (const other of this.replaced)
			await saveEntry(this.target, other, { writes: false, replaced: true });
		const owners = await Owners.open(this.target, layout, standing);
		// Notes from a time when the table was shared before would disown the first source.
		const isSecond =
			!entry.writes && [...standing.sharers, ...this.replaced].every(({ owner }) => !owner);
		if (isSecond) await owners?.list.clear();
		return owners;
	}

	private async applyStep(
		replica: Replica,
		step: ChangeEvent[],
		standing: Ownership,
	): Promise<void> {
		const { target, report } = this;
		const { schema } = this.changes;
		const [first] = step;
		if (first.op === 'copyStart') return;
		if (phaseOf(first.position) === 'changes') {
			const due = this.sortsOutRepeats ? await unrepeated(target, this.id, step) : step;
			report.skipped += step.length - due.length;
			return addCounts(report, await replica.write(due));
		}
		const copied = await new CopyLists(target, this.id).find(generationOf(first.position));
		if (!copied) throw new CopyNeeded(schema, 'the list of the keys copied so far is gone');
		if (first.op === 'snapshot') return addCounts(report, await replica.write(step, copied));
		const { afterCopy } = this.options;
		if (afterCopy === 'keep' || schema.origin?.keepsDeleted) return;
		const { table } = replica.layout;
		const removes = afterCopy === 'remove' || (await ownsRows(target, table, this.adopted));
		if (removes && !isUnclear(standing)) {
			report.deletedAfterCopy += await sweep(replica, copied, first);
		} else if (await hasOtherRow(replica, copied)) throw undecidedRows(table.name);
		await this.adopt(replica);
	}

	/** Not a table of Replicate's own, where the note would outlast the table and cover its successor. */
	private async adopt({ layout }: Replica): Promise<void> {
		this.adopted ||= !(await isOwnTable(this.target, layout.table));
	}
}

/** Not a request for a copy: two published workflows would take the table from each other for ever. */
function refuseReplaced(
	{ replaced, table, targetTable }: LedgerEntry,
	entries: LedgerEntry[],
): void {
	if (!replaced) return;
	const others = entries.filter((other) => other.writes).map(({ source }) => source);
	throw new InputError(
		`Another subscription (${others.join(', ')}) has taken over ${targetTable} from this one's ${fullName(table)}`,
		'Unpublish one of the two workflows, or give it another target. To go on with this one, reload its table.',
	);
}
