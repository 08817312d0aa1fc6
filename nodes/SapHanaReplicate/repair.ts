import type { IExecuteFunctions, INodeExecutionData } from 'n8n-workflow';

import { requireTable } from '../../core/catalog/lookup';
import { CopyNeeded } from '../../core/pipeline/copyRequest';
import type { TableSchema } from '../../core/pipeline/schema';
import type { Comparison } from '../../core/replicate/compare/findings';
import { repairTable } from '../../core/replicate/repair/repair';
import type { TableChanges } from '../../core/replicate/sink';
import { entriesOf, type ApplySettings } from '../../core/replicate/sql/ledger';
import type { TableReport } from '../../core/replicate/sql/report';
import { undecidedRows } from '../../core/replicate/sql/sweep';
import { hanaSystem } from '../shared/system';
import { audit, compareOptionsOf, withSource } from './compare';
import { withTarget } from './target';

export const repair = async (context: IExecuteFunctions): Promise<INodeExecutionData[]> =>
	await audit(context, 'write', repairTable);

/** The editor preselects a credential, so it is trusted only if it has the trigger's address. */
export async function sourceReader(
	context: IExecuteFunctions,
): Promise<(schema: TableSchema) => boolean> {
	if (!context.getNode().credentials?.sapHanaApi) return () => false;
	const own = await hanaSystem(context, 'sapHanaApi');
	return ({ origin, system = own }) => origin !== undefined && system === own;
}

/** Repairs with the selection that the events describe. */
async function repairFor(
	context: IExecuteFunctions,
	{ source, schema }: TableChanges,
	{ targetTable }: TableReport,
	{ mapping, afterCopy, altered }: ApplySettings,
): Promise<Comparison> {
	if (!(await sourceReader(context))(schema)) {
		throw new CopyNeeded(
			schema,
			"it is due to be checked, and Replicate cannot read it. Choose the trigger's credential as its Source Credential.",
		);
	}
	// The table's later changes wait for this run, so none can arrive during a pause.
	const options = { ...compareOptionsOf(context), recheckMs: 0 };
	return await withSource(context, async (session) => {
		const table = await requireTable(session, schema.schema, schema.name);
		return await withTarget(context, 'write', async (target) => {
			const entry = (await entriesOf(target, schema)).find(
				(one) => one.source === source && one.targetTable === targetTable,
			);
			const subject = {
				table,
				schema,
				mapping,
				afterCopy,
				altered,
				entry: entry && { ...entry, schema },
			};
			return await repairTable(session, subject, target, options);
		});
	});
}

/** Runs Repair after a check event or a hole, and adds its result to the table's last report. */
export async function repairWhereDue(
	context: IExecuteFunctions,
	page: TableChanges[],
	reports: TableReport[],
	settings: ApplySettings,
): Promise<TableReport[]> {
	const results: TableReport[] = [];
	for (const [index, report] of reports.entries()) {
		const { source, schema, events } = page[index];
		const next = page.at(index + 1);
		// A table whose schema changes within the page has several reports, and a hole stays in all.
		const isLast =
			next?.source !== source ||
			next.schema.schema !== schema.schema ||
			next.schema.name !== schema.name;
		if (!(report.needsRepair && isLast) && !events.some(({ op }) => op === 'check')) {
			results.push(report);
			continue;
		}
		const result = await repairFor(context, page[index], report, settings);
		if (
			settings.afterCopy === 'auto' &&
			!settings.altered &&
			!result.equal &&
			result.extraCount > 0
		) {
			throw undecidedRows(report.targetTable);
		}
		if (report.needsRepair && !result.equal) {
			throw new CopyNeeded(
				schema,
				`changes were lost, and Repair could not make up for them. ${result.warnings.join(' ')}`,
			);
		}
		const warnings = [...report.warnings, ...result.warnings];
		results.push({ ...result, ...report, needsRepair: false, warnings });
	}
	return results;
}
