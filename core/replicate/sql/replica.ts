import type { ChangeEvent } from '../../pipeline/event';
import { netChanges } from '../net';
import { generationOf } from '../../pipeline/position';
import { InputError } from '../../errors';
import { CopiedKeys } from './copy';
import { locate, planLayout, type Layout, type LayoutPlan } from './layout';
import { LedgerEntry } from './ledger';
import { strayRules, type Mapping } from '../mapping';
import { RowWriter } from './rows';
import { shapeFor, type DescribedStream } from '../source';
import { eventsAfter, isAt, stepsOf, type Step } from '../stream';
import { sweep, type AfterCopy } from './sweep';
import { noLosses, type Losses, type Target } from './target';

export interface ApplyOptions {
	mapping: Mapping;
	afterCopy: AfterCopy;
	/** The target is the source's own database. */
	sameSystem: boolean;
}

/** One output item. docs/replicate.md describes each field. */
export interface TableReport extends Losses {
	schema: string;
	table: string;
	targetSchema: string;
	targetTable: string;
	events: number;
	skipped: number;
	upserted: number;
	deleted: number;
	deletedAfterCopy: number;
	tableCreated: boolean;
	columnsAdded: string[];
	columnsWidened: string[];
	warnings: string[];
}

/** The triggers' "Execute step" shows real rows that belong to no subscription. */
const SAMPLE_GENERATION = 0;

/** The sample of an empty table shows its columns, all null. */
const isOutline = ({ key }: ChangeEvent): boolean =>
	Object.values(key ?? {}).every((value) => value === null);

const WARNINGS = {
	tableGone:
		'The target table was gone and has been created again, without its earlier rows. Reload the table from the source.',
	olderGeneration: 'These events were skipped: a later copy or reset has been applied.',
	sampleSkipped: 'These test events were skipped, because a subscription already feeds the table.',
};

const hasMarker = (events: ChangeEvent[], marker: string): boolean =>
	events.some(({ op }) => op === marker);

/** One stream of a page on its way into one target table: prepare, lock, apply, clean up. */
export class Replica {
	readonly report: TableReport;
	private readonly ledger: LedgerEntry;
	private readonly copies: CopiedKeys;
	private readonly isSample: boolean;
	private layout?: Layout;
	/** The ledger's position, as last read or moved. */
	private applied?: string;
	private pending: ChangeEvent[];
	/** A new generation ends any copy that was under way. */
	private startsGeneration = false;

	private constructor(
		private readonly target: Target,
		private readonly stream: DescribedStream,
		private readonly options: ApplyOptions,
		targetTable: string,
	) {
		const { schema, table, events } = stream;
		this.ledger = new LedgerEntry(target, stream, targetTable);
		this.copies = new CopiedKeys(target, this.ledger.id);
		this.isSample = events.every(({ position }) => generationOf(position) === SAMPLE_GENERATION);
		this.pending = events;
		this.report = {
			schema,
			table,
			targetSchema: target.schema,
			targetTable,
			events: events.length,
			skipped: 0,
			upserted: 0,
			deleted: 0,
			deletedAfterCopy: 0,
			tableCreated: false,
			columnsAdded: [],
			columnsWidened: [],
			...noLosses(),
			warnings: [],
		};
	}

	/** All DDL happens here, before the transaction. Events that are not due cause none. */
	static async prepare(
		target: Target,
		stream: DescribedStream,
		options: ApplyOptions,
	): Promise<Replica> {
		const located = await locate(target, options.mapping, stream.table);
		if (options.sameSystem && target.schema === stream.schema && located.name === stream.table) {
			throw new InputError(
				`The target of ${stream.schema}.${stream.table} is that table itself`,
				'Each write would be captured and applied again. Set another Target Schema, or rename the table.',
			);
		}
		const replica = new Replica(target, stream, options, located.name);
		if (!located.table) await replica.noteMissingTable();
		if (replica.isSample) await replica.screenSample();
		else replica.skipApplied(await replica.ledger.open());
		if (replica.pending.some(({ op }) => op !== 'copyStart')) await replica.prepareTable();
		await replica.prepareCopies();
		return replica;
	}

	get id(): string {
		return this.ledger.id;
	}

	async lock(): Promise<void> {
		if (this.usesLedger()) this.skipApplied(await this.ledger.lock());
	}

	async apply(): Promise<void> {
		for (const step of stepsOf(this.pending)) {
			if (step.phase === 'copyEnd') await this.endCopy(step);
			else if (step.phase !== 'copyStart') await this.writeRows(step);
			const { position } = step.events[step.events.length - 1];
			if (this.applied === undefined || position > this.applied) this.applied = position;
		}
		if (this.usesLedger() && this.applied) {
			await this.ledger.moveTo(this.applied, { wrote: this.layout !== undefined });
		}
	}

	async cleanUp(): Promise<void> {
		const { events } = this.stream;
		const mayHaveEnded = this.startsGeneration || hasMarker(events, 'copyEnd');
		if (this.applied && mayHaveEnded) await this.copies.dropFinished(this.applied);
	}

	private usesLedger(): boolean {
		return !this.isSample && this.pending.length > 0;
	}

	private async noteMissingTable(): Promise<void> {
		const hadRows = await this.ledger.forgetDroppedTable();
		if (hadRows && !hasMarker(this.stream.events, 'copyStart')) this.warn(WARNINGS.tableGone);
	}

	private skipApplied(applied: string | undefined): void {
		const { events } = this.stream;
		this.applied = applied;
		this.pending = eventsAfter(this.pending, applied);
		this.report.skipped = events.length - this.pending.length;
		if (applied === undefined) return;
		const age = generationOf(applied) - generationOf(events[events.length - 1].position);
		this.startsGeneration = age < 0;
		if (age > 0) this.warn(WARNINGS.olderGeneration);
	}

	/** Outside the ledger, a sample could undo what a running subscription has applied since. */
	private async screenSample(): Promise<void> {
		if (!(await this.ledger.isShared())) return;
		this.pending = [];
		this.report.skipped = this.stream.events.length;
		this.warn(WARNINGS.sampleSkipped);
	}

	private async prepareTable(): Promise<void> {
		const { target, stream, pending } = this;
		const { mapping } = this.options;
		let plan: LayoutPlan | undefined;
		await target.define(async () => {
			const located = await locate(target, mapping, stream.table);
			const shape = shapeFor(stream, pending, located.table !== undefined);
			plan = shape && (await planLayout(target, mapping, shape, located));
			return plan?.statements ?? [];
		});
		if (!plan) return;
		const { layout, tableCreated, columnsAdded, columnsWidened } = plan;
		this.layout = layout;
		Object.assign(this.report, { tableCreated, columnsAdded, columnsWidened });
		if (typeof stream.catalog === 'object') {
			const columns = stream.catalog.columns.map(({ name }) => name);
			for (const stray of strayRules(mapping, stream.table, columns)) this.warn(stray);
		}
	}

	private async prepareCopies(): Promise<void> {
		let previous = this.applied;
		for (const { generation, phase, events } of stepsOf(this.pending)) {
			if (phase === 'snapshot' && this.layout && !this.isSample) {
				const mayCreate = isAt(previous, generation, 'copyStart');
				await this.copies.prepare(generation, this.layout.table.key, mayCreate);
			}
			previous = events[0].position;
		}
	}

	private async writeRows({ generation, phase, events }: Step): Promise<void> {
		const layout = this.layout as Layout;
		const writer = new RowWriter(this.target, layout, this.report);
		const rows = this.isSample ? events.filter((event) => !isOutline(event)) : events;
		const changes = netChanges(rows, layout.key).map((change) => writer.keyed(change));
		const copied = phase === 'snapshot' ? await this.copies.find(generation) : undefined;
		const due = copied ? await this.copies.admit(copied, changes) : changes;
		const { upserted, deleted } = await writer.write(due);
		this.report.skipped += changes.length - due.length;
		this.report.upserted += upserted;
		this.report.deleted += deleted;
	}

	private async endCopy({ events: [end] }: Step): Promise<void> {
		const { target, layout, ledger, copies, applied } = this;
		if (!layout) return;
		const copy = { target, layout, ledger, copies, applied, end };
		const { deleted, warning } = await sweep(copy, this.options.afterCopy);
		this.report.deletedAfterCopy += deleted;
		if (warning) this.warn(warning);
	}

	private warn(message: string): void {
		if (!this.report.warnings.includes(message)) this.report.warnings.push(message);
	}
}
