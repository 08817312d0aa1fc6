import { HanaCode, HanaError, hasCode } from '../../driver/error';
import { InputError } from '../../errors';
import { generationOf } from '../../pipeline/position';
import { isTemporary } from '../../retry';
import type { Sink, TableChanges } from '../sink';
import { refuseOtherValues } from './drift';
import { defineFor, Intake, type IntakeOptions } from './intake';
import { locate } from './layout';
import { entryWith, lockEntries, openEntry, openLedger, readEntries, saveEntry } from './ledger';
import { Replica } from './replica';
import { addCounts, blankReport, WARNINGS, type TableReport } from './report';
import type { SqlTarget } from './target';

export interface SqlSinkOptions extends IntakeOptions {
	/** Names the target's database as a schema names its source's, if it could be one. */
	system?: string;
}

/** The triggers' "Execute step" shows real rows that belong to no subscription. */
const SAMPLE_GENERATION = 0;

/** A commit whose outcome is unknown is safe to repeat here: the ledger knows what became of it. */
export function mayPassOnRetry(error: unknown): boolean {
	if (!(error instanceof HanaError)) return isTemporary(error);
	const lost = error.kind === 'connectionLost' || error.kind === 'outcomeUnknown';
	return (
		lost || hasCode(error, HanaCode.deadlock, HanaCode.lockTimeout, HanaCode.serializationFailure)
	);
}

/** Applies a page in one transaction: all of its tables, or none. Safe to call again. */
export class SqlSink implements Sink {
	constructor(
		private readonly target: SqlTarget,
		private readonly options: SqlSinkOptions,
	) {}

	async write(page: TableChanges[]): Promise<TableReport[]> {
		const { target, options } = this;
		await openLedger(target);
		const reports: TableReport[] = [];
		const intakes: Intake[] = [];
		for (const changes of page) {
			const { name, table } = await locate(target, options.mapping, changes.schema.name);
			this.refuseOwnSource(changes, name);
			const report = blankReport(changes, target.schema, name);
			reports.push(report);
			if (generationOf(report.position) === SAMPLE_GENERATION) {
				await this.writeSample(changes, report, table !== undefined);
			} else intakes.push(new Intake(target, changes, options, report));
		}
		for (const intake of intakes) await intake.prepare();
		// One order of locking for all executions, so that they cannot deadlock on the ledger.
		intakes.sort((a, b) => a.report.targetTable.localeCompare(b.report.targetTable, 'en'));
		await target.transaction(async () => {
			for (const intake of intakes) await intake.apply();
		});
		for (const intake of intakes) await intake.tidy();
		return reports;
	}

	private refuseOwnSource({ schema: { system, schema, name } }: TableChanges, targetTable: string) {
		if (!system || system !== this.options.system) return;
		if (schema !== this.target.schema || name !== targetTable) return;
		throw new InputError(
			`The target of ${schema}.${name} is that table itself`,
			'Each write would be captured and applied again. Set another Target Schema, or rename the table.',
		);
	}

	/** Having no position, a sample could undo what a running subscription has applied since. */
	private async writeSample(changes: TableChanges, report: TableReport, exists: boolean) {
		const { target, options } = this;
		const { source, schema } = changes;
		if (exists && (await readEntries(target, report.targetTable)).some(({ writes }) => writes)) {
			report.skipped = report.events;
			report.warnings.push(WARNINGS.sampleSkipped);
			return;
		}
		const opened = await openEntry(target, source, schema, report.targetTable);
		await refuseOtherValues(target, opened, schema, options);
		const layout = await defineFor(target, changes, options, report);
		// The sample of an empty table shows its columns, all null.
		const rows = changes.events.filter(({ key }) =>
			Object.values(key ?? {}).some((it) => it !== null),
		);
		const counts = await target.transaction(async () => {
			const entry = entryWith(opened.id, await lockEntries(target, report.targetTable));
			await saveEntry(target, entry, { ...options, schema });
			return await new Replica(target, layout).write(rows);
		});
		addCounts(report, { ...counts, ...layout.losses });
	}
}
