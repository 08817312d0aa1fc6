import type { IDataObject, IExecuteFunctions, INodeProperties } from 'n8n-workflow';

import { InputError } from '../../core/errors';
import type { ColumnRule, Mapping } from '../../core/replicate/mapping';
import { oneOf } from '../shared/captureFields';
import { optionsOf, targetKind } from './target';

const text = (displayName: string, name: string, placeholder: string): INodeProperties => ({
	displayName,
	name,
	type: 'string',
	default: '',
	placeholder,
});

const anyTable = text('Source Table', 'table', 'Every table');
const column = text('Source Column', 'column', 'e.g. NETWR');

const list = (
	displayName: string,
	name: string,
	description: string,
	values: INodeProperties[],
): INodeProperties => ({
	displayName,
	name,
	description,
	type: 'fixedCollection',
	typeOptions: { multipleValues: true },
	placeholder: 'Add Entry',
	default: {},
	options: [{ displayName: 'Entry', name: 'values', values }],
});

const withoutTable = { operation: ['flatten'], target: ['s3'] };

export const rowFields: INodeProperties[] = [
	{
		displayName: 'History',
		name: 'history',
		type: 'boolean',
		default: false,
		noDataExpression: true,
		displayOptions: { hide: withoutTable },
		description:
			'Whether to keep a row for every version, with valid_from, valid_to and who made the change',
	},
	{
		displayName: 'Deletes',
		name: 'deletes',
		type: 'options',
		default: 'remove',
		displayOptions: { show: { history: [false] }, hide: withoutTable },
		options: [
			{ name: 'Remove the Row', value: 'remove' },
			{ name: 'Mark the Row', value: 'mark', description: 'Keep it, with the time of the delete' },
		],
	},
	{
		displayName: 'Deleted-At Column',
		name: 'deletedAtColumn',
		type: 'string',
		default: '',
		placeholder: 'deleted_at',
		displayOptions: { show: { history: [false], deletes: ['mark'] }, hide: withoutTable },
		description: 'Added to the target table if it is not there. Null while the row exists.',
	},
];

export const mappingOptions: INodeProperties[] = [
	list('Column Renames', 'columnRenames', 'New names are taken as typed', [
		anyTable,
		column,
		text('Target Column', 'name', 'e.g. net_value'),
	]),
	list('Columns to Leave Out', 'leftOutColumns', 'They are neither created nor written', [
		anyTable,
		column,
	]),
	{
		displayName: 'Letter Case of Names',
		name: 'nameCase',
		type: 'options',
		default: 'auto',
		options: [
			{ name: 'Automatic', value: 'auto', description: 'Lower case, except on SAP HANA' },
			{ name: 'Lower Case', value: 'lower' },
			{ name: 'As in the Source', value: 'keep' },
		],
	},
	list('Table Renames', 'tableRenames', 'New names are taken as typed', [
		text('Source Table', 'table', 'e.g. VBAK'),
		text('Target Table', 'name', 'e.g. sales_orders'),
	]),
	list('Type Overrides', 'typeOverrides', 'Every value is checked against the type', [
		anyTable,
		column,
		text('Target Type', 'type', 'e.g. numeric(15,2)'),
	]),
];

const typed = (value: unknown): string => String(value ?? '').trim();

/** A list's entries with the given fields. Empty entries are skipped, half-filled ones refused. */
function entries<Field extends string>(
	options: IDataObject,
	name: string,
	fields: Field[],
): Array<Record<Field | 'table', string>> {
	const { values = [] } = (options[name] ?? {}) as { values?: IDataObject[] };
	return values.flatMap((entry) => {
		const filled = ['table', ...fields].map((field) => [field, typed(entry[field])]);
		if (filled.every(([, value]) => value === '')) return [];
		if (fields.some((field) => typed(entry[field]) === '')) {
			const label = mappingOptions.find((option) => option.name === name)?.displayName;
			throw new InputError(`An entry of ${label} is not complete`, 'Fill it in or delete it.');
		}
		return Object.fromEntries(filled);
	});
}

export function mappingOf(context: IExecuteFunctions): Mapping {
	const options = optionsOf(context);
	const nameCase = oneOf(
		['auto', 'lower', 'keep'],
		options.nameCase ?? 'auto',
		'Letter Case of Names',
	);
	const lowerCase = nameCase === 'auto' ? targetKind(context) !== 'hana' : nameCase === 'lower';
	const columns: ColumnRule[] = [
		...entries(options, 'columnRenames', ['column', 'name']),
		...entries(options, 'typeOverrides', ['column', 'type']),
		...entries(options, 'leftOutColumns', ['column']).map((rule) => ({ ...rule, leaveOut: true })),
	];
	const history = context.getNodeParameter('history', 0, false) === true;
	const marks =
		!history &&
		oneOf(['remove', 'mark'], context.getNodeParameter('deletes', 0, 'remove'), 'Deletes') ===
			'mark';
	const deletedAt = marks
		? typed(context.getNodeParameter('deletedAtColumn', 0, '')) ||
			(lowerCase ? 'deleted_at' : 'DELETED_AT')
		: undefined;
	return {
		lowerCase,
		tables: entries(options, 'tableRenames', ['table', 'name']),
		columns,
		deletedAt,
		history,
	};
}
