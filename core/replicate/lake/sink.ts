import { isDeepStrictEqual } from 'node:util';

import { InputError } from '../../errors';
import { CopyNeeded } from '../../pipeline/copyRequest';
import type { ChangeEvent } from '../../pipeline/event';
import { generationOf, phaseOf } from '../../pipeline/position';
import { advance, partitionOf, startsAfresh, type Applied } from '../chain';
import { addedColumns } from '../guess';
import { strayRules, type Mapping } from '../mapping';
import { stepsOf } from '../page';
import type { Report, Sink, TableChanges } from '../sink';
import type { AfterCopy } from '../sql/sweep';
import type { Bucket } from './bucket';
import { planColumns } from './columns';
import { changeFile } from './file';
import { TableFolder, type LakeLedger } from './folder';
import { beginLoad, progressOf, refuseOtherValues, refuseStaleColumn, writtenOf } from './standing';
import { viewSql } from './view';

export interface LakeOptions {
	/** A key prefix: see `parseFolder`. */
	folder: string;
	mapping: Mapping;
	afterCopy?: AfterCopy;
}

export interface LakeReport extends Report {
	targetTable: string;
	/** The addresses of the files that this run stored. */
	files: string[];
	charactersReplaced: number;
}

const WARNINGS = {
	sample: 'Test events are not stored, because files stay for good. Publish the workflow.',
	columns: 'The columns have changed. Get the view from Preview again.',
};

/** While a copy is open, adds how far the partitions have come that the events name. */
async function withPartitions(
	folder: TableFolder,
	{ load, progress }: LakeLedger,
	events: ChangeEvent[],
): Promise<Applied> {
	if (phaseOf(progress.position!) !== 'copyStart') return progress;
	const positions = events.flatMap((it) => (it.op === 'snapshot' ? it.position : it.partitionEnds));
	const partitions: Record<string, string> = {};
	for (const partition of new Set(positions.flatMap((it) => (it ? partitionOf(it) : [])))) {
		partitions[partition] = await folder.readPartition(load, partition);
	}
	return { ...progress, partitions };
}

/** Stores each file before the ledger that counts it. The view ignores a row that is stored twice. */
export class LakeSink implements Sink {
	constructor(
		private readonly bucket: Bucket,
		private readonly options: LakeOptions,
	) {}

	async write(page: TableChanges[]): Promise<LakeReport[]> {
		const reports: LakeReport[] = [];
		for (const changes of page) {
			const { schema, events } = changes;
			const folder = new TableFolder(this.bucket, this.options, schema.name);
			const report: LakeReport = {
				schema: schema.schema,
				table: schema.name,
				targetTable: folder.name,
				position: events[events.length - 1].position,
				events: events.length,
				skipped: 0,
				files: [],
				charactersReplaced: 0,
				warnings: [],
			};
			for (const step of stepsOf(events)) {
				await this.writeStep(folder, { ...changes, events: step }, report);
			}
			if (events.some(({ op }) => op === 'check')) {
				throw new CopyNeeded(schema, 'it is due to be checked, and files cannot be compared');
			}
			reports.push({ ...report, warnings: [...new Set(report.warnings)] });
		}
		return reports;
	}

	private async writeStep(folder: TableFolder, step: TableChanges, report: LakeReport) {
		const { events } = step;
		const [{ op, position }] = events;
		const ledger = await folder.readLedger();
		if (generationOf(position) === 0) {
			report.skipped += events.length;
			report.warnings.push(WARNINGS.sample);
			return;
		}
		const takesAll = this.options.afterCopy === 'remove' && op === 'copyStart';
		let stored = progressOf(folder, ledger, step, takesAll);
		const continued = stored.position && !startsAfresh(stored, events) ? ledger : undefined;
		if (continued) stored = await withPartitions(folder, continued, events);
		const { due, progress } = advance(stored, step);
		report.skipped += events.length - due.length;
		if (due.length === 0) return;

		const next = await this.addFile(folder, { ...step, events: due }, ledger, !continued, report);
		if (op !== 'snapshot') return await folder.saveLedger({ ...next, progress });
		if (!isDeepStrictEqual(next, ledger)) await folder.saveLedger(next);
		for (const [partition, last] of Object.entries(progress.partitions!)) {
			await folder.savePartition(next.load, partition, last);
		}
	}

	/** Gives the ledger with all that the file changes, except its progress. */
	private async addFile(
		folder: TableFolder,
		step: TableChanges,
		ledger: LakeLedger | undefined,
		isFresh: boolean,
		report: LakeReport,
	): Promise<LakeLedger> {
		const { mapping, afterCopy } = this.options;
		const { schema, events } = step;
		const replaces = !schema.origin?.keepsDeleted && afterCopy !== 'keep';
		const replacesAll = replaces && events[0].op === 'copyStart';
		if (ledger && !replacesAll && !isDeepStrictEqual(ledger.key, schema.key)) {
			throw new InputError(
				`The key of ${schema.name} is (${schema.key.join(', ')}), and the rows that stay in ${folder.address} have (${ledger.key.join(', ')})`,
				'Give the table a new name under Table Renames.',
			);
		}
		const guessed = addedColumns(step);
		const own = isFresh ? beginLoad(ledger, step) : ledger!;
		const { columns, fields } = planColumns(
			ledger?.columns ?? [],
			own.load,
			mapping,
			schema,
			guessed,
		);
		if (ledger && !replacesAll) refuseOtherValues(ledger, schema, columns, replaces);
		if (!isFresh) refuseStaleColumn(ledger!, schema, fields);
		const plan = { schema, columns, fields, load: own.load, replaces };
		const [isIntact, { bytes, charactersReplaced }] = await Promise.all([
			isFresh || folder.hasFile(ledger!.firstFile),
			changeFile(plan, events),
		]);
		if (!isIntact) throw new CopyNeeded(schema, `files have been removed from ${folder.address}`);
		const file = await folder.addFile(own.load, bytes);
		report.files.push(folder.address + file);
		report.charactersReplaced += charactersReplaced;
		report.warnings.push(
			...strayRules(mapping, { ...schema, columns: [...schema.columns, ...guessed] }),
		);
		const written = writtenOf(schema, fields);
		const base = replaces && events[0].op === 'copyEnd' ? own.load : (ledger?.base ?? 0);
		const sapValues = Boolean(schema.origin?.sapValues);
		const next = {
			firstFile: file,
			progress: {},
			...own,
			base,
			key: schema.key,
			sapValues,
			columns,
			written,
		};
		if (ledger && viewSql(folder, ledger) !== viewSql(folder, next))
			report.warnings.push(WARNINGS.columns);
		return next;
	}
}
