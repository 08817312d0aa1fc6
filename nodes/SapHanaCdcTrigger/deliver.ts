import type { IDataObject, INodeProperties, ITriggerFunctions } from 'n8n-workflow';

import { InputError } from '../../core/errors';
import {
	DELIVERIES,
	type TableSettings,
	type TriggerSettings,
} from '../../core/sources/table/settings';
import { nameList, oneOf } from '../shared/captureFields';

const deliverField: INodeProperties = {
	displayName: 'Deliver',
	name: 'deliver',
	type: 'options',
	noDataExpression: true,
	default: 'rows',
	displayOptions: { hide: { runMode: ['fullEveryRun'], detectBy: ['keyTriggers', 'column'] } },
	options: [
		{ name: 'Rows', value: 'rows', description: 'An item per change, and each table on its own' },
		{
			name: 'Whole Transactions',
			value: 'transactions',
			description: 'An item per change, and a run holds only whole transactions across all tables',
		},
		{
			name: 'Documents',
			value: 'documents',
			description:
				"An item per order or invoice, with its items. Name each table's Parent under Table Settings.",
		},
	],
};

/** n8n drops the value of a field that is not shown. The hidden one keeps it, so that it can be refused. */
export const deliverFields: INodeProperties[] = [
	deliverField,
	{ displayName: 'Deliver', name: 'deliver', type: 'hidden', default: 'rows' },
];

const forDocuments = { show: { '/deliver': ['documents'] } };

/** Entries for a table's settings. */
export const parentFields: INodeProperties[] = [
	{
		displayName: 'Parent Name or ID',
		name: 'parent',
		type: 'options',
		default: '',
		displayOptions: forDocuments,
		typeOptions: { loadOptionsMethod: 'getChosenTables', loadOptionsDependsOn: ['tables'] },
		description:
			'The table that these rows belong to, as VBAK is for VBAP. Choose from the list, or specify an ID using an <a href="https://docs.n8n.io/code/expressions/">expression</a>.',
	},
	{
		displayName: 'Link Columns',
		name: 'linkColumns',
		type: 'string',
		default: '',
		displayOptions: forDocuments,
		placeholder: 'e.g. ORDER_ID = ID',
		description:
			"Leave empty if this table has the parent's key columns under the same names. Otherwise pair each of its own with the parent's, separated by commas.",
	},
];

/** Refuses what the form does not offer, but an imported workflow can hold. */
export function readDeliver(
	context: ITriggerFunctions,
	{ runMode, detectBy }: Pick<TriggerSettings, 'runMode' | 'detectBy'>,
): TriggerSettings['deliver'] {
	const deliver = oneOf([...DELIVERIES], context.getNodeParameter('deliver', 'rows'), 'Deliver');
	if (deliver !== 'rows' && (runMode === 'fullEveryRun' || detectBy !== 'triggers')) {
		throw new InputError(
			`Delivering ${deliver} needs triggers that log each change with its values`,
			'Set Detect Changes By to Triggers, with a Run Mode that has changes. For another mode, first set Deliver to Rows there.',
		);
	}
	if (
		deliver === 'documents' &&
		String(context.getNodeParameter('tablePatterns', '') ?? '').trim()
	) {
		throw new InputError(
			'Documents cannot be made of tables that come and go',
			'Set Deliver to Rows to see Table Patterns, and empty it. Choose the tables under Tables.',
		);
	}
	return deliver;
}

export function parentSettings(
	name: string,
	entry: IDataObject,
): Pick<TableSettings, 'parent' | 'link'> {
	const link = nameList(entry.linkColumns).map((pair): [string, string] => {
		const [own, theirs = own, ...more] = pair.split('=').map((side) => side.trim());
		if (own && theirs && more.length === 0) return [own, theirs];
		throw new InputError(
			`The Link Columns of ${name} hold "${pair}"`,
			"Write this table's column, then the parent's, as in ORDER_ID = ID.",
		);
	});
	return { parent: String(entry.parent ?? '').trim() || undefined, link };
}
