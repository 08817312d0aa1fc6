import type { IDataObject } from 'n8n-workflow';

import { onlyInserts } from '../../core/write/request';
import type { RowError } from '../../core/write/row';
import type { WriteReport } from '../../core/write/write';
import type { TableInput } from './rows';
import type { WriteSettings } from './settings';

/** What was asked and what was done for one table. */
export interface TableResult {
	settings: WriteSettings;
	input: TableInput;
	report: WriteReport;
}

export const countName = ({ operation }: WriteSettings): string =>
	onlyInserts(operation) ? 'rowsInserted' : 'rowsAffected';

export const refusedIn = ({ unfit, setAside }: WriteReport): RowError[] => [...unfit, ...setAside];

export function summaryOf({ settings, input, report }: TableResult): IDataObject {
	const { plan, table, parts, widened } = report;
	const empty = report.checked?.empty ?? 0;
	const files = parts.flatMap(({ file }) => (file ? [file] : []));
	const written = new Set(plan?.places.values());
	const matched = plan?.target.columns.filter((_, at) => written.has(at)) ?? [];
	return {
		schema: table?.schema ?? null,
		table: table?.name ?? null,
		[countName(settings)]: report.affected,
		...(settings.operation === 'replace' && { rowsDeleted: report.deleted }),
		...(settings.skipDuplicates && { duplicatesSkipped: report.written - report.affected }),
		...(settings.transactions === 'setAside' && { rowsSetAside: refusedIn(report).length }),
		totalRows: (plan?.survey.rows ?? 0) - empty + input.unreadable.length,
		emptyRows: parts.reduce((sum, { blank }) => sum + blank, empty),
		batchSize: settings.batchSize,
		tableCreated: report.created,
		columns: table?.columns.map(({ name }) => name) ?? [],
		matchedColumns: matched.map(({ name }) => name),
		skippedFields: plan?.skippedFields ?? [],
		schemaEvolution: {
			enabled: settings.evolveSchema,
			columnsAdded: report.added,
			...(widened.length > 0 && { columnsWidened: widened }),
		},
		...(files.length > 0 && {
			files: files.map(({ name, format, sheet = null, headerRow = null }) => ({
				name,
				format,
				sheet,
				headerRow,
			})),
		}),
		...(settings.preview && { preview: true, ddl: plan?.ddl ?? [] }),
	};
}
