import type { Report, TableChanges } from '../sink';
import type { TableChange } from './definition';
import type { RowCounts } from './mirror';
import { noLosses, type Losses } from './target';

/** One output item. docs/replicate.md describes each field. */
export interface TableReport extends Report, RowCounts, Losses, Omit<TableChange, 'statements'> {
	targetSchema: string;
	targetTable: string;
	deletedAfterCopy: number;
	needsRepair: boolean;
}

export const WARNINGS = {
	olderGeneration: 'These events were skipped: a later copy or reset has been applied.',
	sampleSkipped: 'These test events were skipped, because a subscription already feeds the table.',
};

export const blankReport = (
	{ schema, events }: TableChanges,
	targetSchema: string,
	targetTable: string,
): TableReport => ({
	schema: schema.schema,
	table: schema.name,
	targetSchema,
	targetTable,
	position: events[events.length - 1].position,
	events: events.length,
	skipped: 0,
	upserted: 0,
	deleted: 0,
	deletedAfterCopy: 0,
	tableCreated: false,
	columnsAdded: [],
	columnsWidened: [],
	...noLosses(),
	needsRepair: false,
	warnings: [],
});

type Count = 'skipped' | keyof RowCounts | keyof Losses;

export function addCounts(report: TableReport, counts: Partial<Record<Count, number>>): void {
	for (const [name, count] of Object.entries(counts)) report[name as Count] += count;
}
