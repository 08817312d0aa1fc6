import type { JsonRow } from '../../values/json';
import type { Difference, DifferenceKind } from './differences';
import type { SideName } from './hashed';
import type { Pair, Subject } from './pair';

/** One output item of Compare or Repair. docs/audit.md describes each field. */
export interface Comparison
	extends Record<`${DifferenceKind}Count`, number>, Record<DifferenceKind, JsonRow[]> {
	schema: string;
	table: string;
	targetSchema: string;
	targetTable: string;
	equal: boolean;
	startedAt: string;
	finishedAt: string;
	subscription: string | null;
	position: string | null;
	filter: string | null;
	parameters: Record<string, string>;
	sapValues: boolean;
	columns: string[];
	sourceRows: number;
	targetRows: number;
	inFlightCount: number;
	repairedCount: number;
	missingColumns: string[];
	warnings: string[];
}

/** Counts all differences, and lists the first `listLimit` of each kind. */
export class Findings {
	readonly counts = {
		missingCount: 0,
		extraCount: 0,
		differentCount: 0,
		inFlightCount: 0,
		repairedCount: 0,
	};
	readonly warnings: string[] = [];
	private readonly lists: Record<DifferenceKind, JsonRow[]> = {
		missing: [],
		extra: [],
		different: [],
	};
	private readonly startedAt = new Date().toISOString();

	constructor(readonly listLimit: number) {}

	note({ kind, key, columns }: Pick<Difference, 'kind' | 'key' | 'columns'>): void {
		this.counts[`${kind}Count`] += 1;
		if (this.lists[kind].length < this.listLimit) {
			this.lists[kind].push(columns ? { key, columns } : key);
		}
	}

	/** Rows that were missing, and have been written. */
	noteLoaded(pair: Pair, rows: JsonRow[]): void {
		const { missing } = this.lists;
		for (const row of rows.slice(0, this.listLimit - missing.length)) missing.push(pair.keyOf(row));
		this.counts.missingCount += rows.length;
		this.counts.repairedCount += rows.length;
	}

	result(
		{ entry }: Subject,
		{ source: { schema }, target, layout }: Pair,
		rows: Record<SideName, number>,
		missingColumns: string[] = [],
	): Comparison {
		const { missingCount, extraCount, differentCount, repairedCount } = this.counts;
		const left = missingCount + extraCount + differentCount - repairedCount;
		return {
			schema: schema.schema,
			table: schema.name,
			targetSchema: target.schema,
			targetTable: layout.table.name,
			equal: left + missingColumns.length === 0,
			startedAt: this.startedAt,
			finishedAt: new Date().toISOString(),
			subscription: entry?.source ?? null,
			position: entry?.progress.position ?? null,
			filter: schema.origin?.condition ?? null,
			parameters: schema.origin?.parameters ?? {},
			sapValues: Boolean(schema.origin?.sapValues),
			columns: [...layout.key, ...layout.values].map(({ name }) => name),
			sourceRows: rows.source,
			targetRows: rows.target,
			...this.counts,
			missingColumns,
			...this.lists,
			warnings: this.warnings,
		};
	}
}
