import type { IExecuteFunctions } from 'n8n-workflow';

import { boundedNumber } from '../../core/bounds';
import { requireTable } from '../../core/catalog/lookup';
import { clientCondition } from '../../core/dictionary/client';
import { parseClient } from '../../core/sql/condition';
import { isEmpty, toList } from '../../core/values/rule';
import { objectFinder } from '../shared/pickers';
import { type Limit, NO_LIMIT } from '../shared/statement/resultLimits';
import type { QueryOperation } from './output';
import type { Query } from './rows';
import { type SelectForm, selectStatement } from './selectStatement';

const LIMIT = { name: 'Limit', min: 1, max: 10_000_000, fallback: 50, whole: true };
const DEFAULT_LIMIT: Limit = {
	name: LIMIT.name,
	value: LIMIT.fallback,
	isSet: false,
	advice: 'Enter a Limit to get the first rows only, or turn on Return All.',
};

/** `rowLimit` replaces the default for Max Rows. */
function selectionOf(
	context: IExecuteFunctions,
	itemIndex: number,
	intoFile: boolean,
): SelectForm & { rowLimit?: Limit } {
	const get = <T>(name: string, fallback: T): T =>
		context.getNodeParameter(name, itemIndex, fallback) as T;
	const names = (name: string): string[] => toList(get(name, [])).map(String);
	const selection: SelectForm = {
		columns: names('columns'),
		conditions: get('where.conditions', []),
		any: get<string>('combine', 'and').toLowerCase() === 'or',
		sort: get('sort.rules', []),
		page: get('pageByKey', false)
			? { key: names('keyColumns'), after: get('after', '') }
			: undefined,
		limit: Infinity,
	};
	if (get('returnAll', false)) return selection;
	const typed = get('limit', null);
	// The end of a page is no cut, so pages have a size by default.
	if (isEmpty(typed) && (intoFile || !selection.page)) {
		return { ...selection, rowLimit: DEFAULT_LIMIT };
	}
	return { ...selection, limit: boundedNumber(typed, LIMIT), rowLimit: NO_LIMIT };
}

export const operation: QueryOperation = (context, output, database) => {
	const tableOf = objectFinder(context, 'table', requireTable);
	const clientFilters = new Map<string, string | undefined>();
	return (itemIndex) => {
		const selection = selectionOf(context, itemIndex, output.file !== undefined);
		const option = (name: string): string =>
			String(context.getNodeParameter(`options.${name}`, itemIndex, '') ?? '');
		const client = parseClient(option('sapClient'), database.settings.sapClient);
		const column = option('clientColumn');
		return async (session) => {
			const table = await tableOf(session, itemIndex);
			const id = JSON.stringify([table.schema, table.name, client, column]);
			if (!clientFilters.has(id)) {
				clientFilters.set(id, await clientCondition(session, table, client, column));
			}
			const sap = await output.sapValues?.forSelection(session, table, selection);
			const additions = { clientFilter: clientFilters.get(id), ...sap };
			const queryFor = (maxRows: number): Query => {
				const limit = Math.min(selection.limit, maxRows + 1);
				const compiled = selectStatement(table, { ...selection, limit }, additions);
				return { ...compiled, table, converter: sap?.converter };
			};
			return await output.query(session, queryFor, itemIndex, selection.rowLimit);
		};
	};
};
