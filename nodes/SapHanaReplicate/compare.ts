import type { IExecuteFunctions, INodeExecutionData, INodeProperties } from 'n8n-workflow';

import { boundedNumber } from '../../core/bounds';
import { requireTable } from '../../core/catalog/lookup';
import type { TableName } from '../../core/catalog/table';
import type { Session } from '../../core/driver/session';
import { InputError } from '../../core/errors';
import { compareTable, type CompareOptions } from '../../core/replicate/compare/compare';
import { subjectsOf, type Typed } from '../../core/replicate/compare/subjects';
import { parseClient, parseCondition } from '../../core/sql/condition';
import { openDatabase } from '../shared/database';
import { sessionOptions } from '../shared/limits';
import { hanaSystem } from '../shared/system';
import { afterCopyOf } from './afterCopy';
import { mappingOf } from './mapping';
import { chosenTable } from './source';
import { optionsOf, withTarget } from './target';

const RECHECK_AFTER = { name: 'Recheck After', min: 0, max: 3600, fallback: 3 };
const LIST_LIMIT = { name: 'Rows to List', min: 0, max: 100_000, fallback: 1000, whole: true };

const OTHER_SYSTEM = "The Source Credential has another host, port or database than the trigger's.";

const displayOptions = { show: { '/operation': ['compare', 'repair'] } };

export const compareOptions: INodeProperties[] = [
	{
		displayName: 'Recheck After (Seconds)',
		name: 'recheckAfter',
		type: 'number',
		typeOptions: { minValue: RECHECK_AFTER.min, maxValue: RECHECK_AFTER.max },
		default: 3,
		displayOptions: { show: { '/operation': ['compare'] } },
		description:
			"How long a change may be on its way before it counts as a difference. Keep it above the trigger's Poll Interval.",
	},
	{
		displayName: 'Row Filter',
		name: 'where',
		type: 'string',
		default: '',
		placeholder: "e.g. WERKS = '1000'",
		displayOptions,
		description:
			"A condition on source rows. Leave it and SAP Client empty for the trigger's selection.",
	},
	{
		displayName: 'Rows to List',
		name: 'listLimit',
		type: 'number',
		typeOptions: { minValue: LIST_LIMIT.min, maxValue: LIST_LIMIT.max },
		default: 1000,
		displayOptions,
		description: 'How many missing, extra and different rows to list, each. All are counted.',
	},
	{
		displayName: 'SAP Client',
		name: 'sapClient',
		type: 'string',
		default: '',
		displayOptions,
		description:
			"Three digits, or * for all. Where no trigger's selection is used, empty is the credential's.",
	},
];

/** The chosen table, or each table that the items name: events and this node's own output do. */
function tablesOf(context: IExecuteFunctions): Array<TableName & { item: number }> {
	const chosen = chosenTable(context);
	if (chosen) return [{ ...chosen, item: 0 }];
	const tables = new Map<string, TableName & { item: number }>();
	context.getInputData().forEach(({ json: { schema = '', table } }, item) => {
		if (typeof schema !== 'string' || typeof table !== 'string') {
			throw new InputError(
				`No table to compare: Source Table is empty, and item ${item} has no "table"`,
				'Choose a Source Table.',
			);
		}
		const id = JSON.stringify([schema, table]);
		if (!tables.has(id)) tables.set(id, { schema, name: table, item });
	});
	return [...tables.values()];
}

/** Lends a session that cannot write, since a filter may come from an item. */
export async function withSource<T>(
	context: IExecuteFunctions,
	work: (session: Session) => Promise<T>,
): Promise<T> {
	const database = await openDatabase(context);
	// Outside the pool, from which a HANA target may need the last connection.
	const session = await database.openSession({
		...sessionOptions(context, optionsOf(context).timeout),
		readOnly: true,
	});
	try {
		return await work(session);
	} finally {
		await session.close();
	}
}

export function compareOptionsOf(context: IExecuteFunctions): CompareOptions {
	const { listLimit, recheckAfter } = optionsOf(context);
	return {
		listLimit: boundedNumber(listLimit, LIST_LIMIT),
		recheckMs: boundedNumber(recheckAfter, RECHECK_AFTER) * 1000,
		signal: context.getExecutionCancelSignal(),
	};
}

async function typedIn(context: IExecuteFunctions): Promise<Typed> {
	const { where = '', sapClient = '' } = optionsOf(context);
	const filter = parseCondition(String(where));
	const { settings } = await openDatabase(context);
	return {
		mapping: mappingOf(context),
		afterCopy: afterCopyOf(context),
		filter,
		sapClient: parseClient(sapClient, settings.sapClient),
		choosesRows: filter !== undefined || String(sapClient).trim() !== '',
		system: await hanaSystem(context, 'sapHanaApi'),
	};
}

/** Compares or repairs every target table of the node's source tables, and gives an item for each. */
export async function audit(
	context: IExecuteFunctions,
	access: 'read' | 'write',
	run: typeof compareTable,
): Promise<INodeExecutionData[]> {
	const [tables, options, typed] = [
		tablesOf(context),
		compareOptionsOf(context),
		await typedIn(context),
	];
	const items: INodeExecutionData[] = [];
	await withSource(context, async (session) => {
		for (const { schema, name, item } of tables) {
			const table = await requireTable(session, schema, name);
			await withTarget(context, access, async (target) => {
				for (const subject of await subjectsOf(session, table, target, typed)) {
					const result = await run(session, subject, target, options);
					if (subject.isOtherSystem) result.warnings.unshift(OTHER_SYSTEM);
					items.push({ json: { ...result }, pairedItem: { item } });
				}
			});
		}
	});
	return items;
}

export const compare = async (context: IExecuteFunctions): Promise<INodeExecutionData[]> =>
	await audit(context, 'read', compareTable);
