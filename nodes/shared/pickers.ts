import type {
	IExecuteFunctions,
	ILoadOptionsFunctions,
	INodeListSearchResult,
	INodeProperties,
	INodePropertyOptions,
	ITriggerFunctions,
} from 'n8n-workflow';

import { listSchemas, type ObjectKind, type ObjectSearch } from '../../core/catalog/list';
import { requireTable } from '../../core/catalog/lookup';
import { resolveSchema } from '../../core/catalog/schema';
import type { TableColumn } from '../../core/catalog/table';
import { listLabelled, readLabels } from '../../core/dictionary/labels';
import type { Database, Session } from '../../core/driver/session';
import { typeSql } from '../../core/sql/type';
import { openDatabase } from './database';
import { toNodeError } from './failure';

const PAGE_SIZE = 200;
const TIMEOUT_MS = 60_000;

/** A field with a searchable list, or a typed name. */
export function locatorField(
	searchListMethod: string,
	example: string,
): Pick<INodeProperties, 'type' | 'default' | 'modes'> {
	return {
		type: 'resourceLocator',
		default: { mode: 'list', value: '' },
		modes: [
			{
				displayName: 'From List',
				name: 'list',
				type: 'list',
				typeOptions: { searchListMethod, searchable: true },
			},
			{ displayName: 'By Name', name: 'name', type: 'string', placeholder: `e.g. ${example}` },
		],
	};
}

export const schemaField: INodeProperties = {
	displayName: 'Schema',
	name: 'schema',
	hint: "Empty means the credential's schema",
	...locatorField('searchSchemas', 'SAPHANADB'),
};

export const tableField: INodeProperties = {
	displayName: 'Table',
	name: 'table',
	required: true,
	description: 'A typed name is matched exactly first, then without regard to case',
	typeOptions: { loadOptionsDependsOn: ['schema.value'] },
	...locatorField('searchTables', 'AUFK'),
};

function nameOf(parameter: unknown): string {
	const isLocator = typeof parameter === 'object' && parameter !== null;
	return String((isLocator ? (parameter as { value?: unknown }).value : parameter) ?? '');
}

/** The name in a resource locator, or '' when there is none. Only `execute` passes an item index. */
export function locatorValue(
	context: IExecuteFunctions | ITriggerFunctions | ILoadOptionsFunctions,
	name: string,
	itemIndex?: number,
): string {
	return nameOf(
		'getInputData' in context
			? context.getNodeParameter(name, itemIndex ?? 0, '')
			: context.getNodeParameter(name, ''),
	);
}

/** Finds what an item's `schema` and another locator name, once for each pair of names. */
export function objectFinder<Found>(
	context: IExecuteFunctions,
	field: string,
	find: (session: Session, schema: string, name: string) => Promise<Found>,
): (session: Session, itemIndex: number) => Promise<Found> {
	const known = new Map<string, Found>();
	return async (session, itemIndex) => {
		const [schema, name] = ['schema', field].map((part) => locatorValue(context, part, itemIndex));
		const key = JSON.stringify([schema, name]);
		const found = known.get(key) ?? (await find(session, schema, name));
		known.set(key, found);
		return found;
	};
}

/** Runs a look-up for the editor. */
export async function browse<T>(
	context: ILoadOptionsFunctions,
	work: (session: Session, database: Database) => Promise<T>,
): Promise<T> {
	try {
		const database = await openDatabase(context);
		return await database.withSession(async (session) => await work(session, database), {
			timeoutMs: TIMEOUT_MS,
		});
	} catch (error) {
		throw toNodeError(context.getNode(), error);
	}
}

const labelled = (name: string, label?: string): { name: string; value: string } => ({
	name: label ? `${name} – ${label}` : name,
	value: name,
});

/** The objects of some kinds in the node's schema, as choices. */
export async function objectChoices(
	context: ILoadOptionsFunctions,
	search: Omit<ObjectSearch, 'schema'>,
): Promise<Array<{ name: string; value: string }>> {
	const objects = await browse(context, async (session, { settings }) => {
		const schema = await resolveSchema(session, locatorValue(context, 'schema'));
		return await listLabelled(session, { schema, ...search }, settings.labelLanguage);
	});
	return objects.map(({ name, label }) => labelled(name, label));
}

/** The columns of the node's `table` or, failing that, of the `table` beside the asking field. */
export async function columnChoices(
	context: ILoadOptionsFunctions,
	pick = (columns: TableColumn[]): TableColumn[] => columns,
): Promise<INodePropertyOptions[]> {
	const table = locatorValue(context, 'table') || nameOf(context.getCurrentNodeParameter('&table'));
	if (table === '') return [];
	return await browse(context, async (session, { settings }) => {
		const found = await requireTable(session, locatorValue(context, 'schema'), table);
		const labels = await readLabels(session, found, settings.labelLanguage);
		return pick(found.columns).map(({ name, type }) => ({
			...labelled(name, labels.columns.get(name)),
			description: typeSql(type),
		}));
	});
}

/** A picker for the objects of some kinds in the node's schema. */
export function objectSearch(...kinds: ObjectKind[]) {
	return async function (
		this: ILoadOptionsFunctions,
		search?: string,
		paginationToken?: string,
	): Promise<INodeListSearchResult> {
		const offset = Math.max(Number.parseInt(paginationToken ?? '', 10) || 0, 0);
		const objects = await objectChoices(this, { kinds, search, limit: PAGE_SIZE + 1, offset });
		return {
			results: objects.slice(0, PAGE_SIZE),
			paginationToken: objects.length > PAGE_SIZE ? String(offset + PAGE_SIZE) : undefined,
		};
	};
}

export const listSearch = {
	async searchSchemas(
		this: ILoadOptionsFunctions,
		search?: string,
	): Promise<INodeListSearchResult> {
		const schemas = await browse(
			this,
			async (session, { settings }) =>
				await listSchemas(session, { search, includeSystem: settings.includeSystemObjects }),
		);
		return { results: schemas.map(({ name }) => ({ name, value: name })) };
	},
	searchTables: objectSearch('table', 'view'),
};

export const loadOptions = {
	/** Tables only: a view can carry no trigger. */
	async getTables(this: ILoadOptionsFunctions): Promise<INodePropertyOptions[]> {
		return await objectChoices(this, { kinds: ['table'] });
	},

	async getColumns(this: ILoadOptionsFunctions): Promise<INodePropertyOptions[]> {
		return await columnChoices(this);
	},
};
