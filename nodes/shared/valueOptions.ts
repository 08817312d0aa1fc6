import type { IDataObject, INodeProperties } from 'n8n-workflow';

import type { ReadOptions } from '../../core/values/options';

export const numbersAsTextOption: INodeProperties = {
	displayName: 'Output BIGINT and DECIMAL as Text',
	name: 'numbersAsText',
	type: 'boolean',
	default: false,
	description:
		'Whether they are always text. Otherwise they are numbers, and text only when a number would lose digits.',
};

export const datesAsTimestampsOption: INodeProperties = {
	displayName: 'Output DATE and TIME as Timestamps',
	name: 'datesAsTimestamps',
	type: 'boolean',
	default: false,
	description: 'Whether they are UTC timestamps: a date at midnight, a time on 0001-01-01',
};

export const binaryAsTextOption: INodeProperties = {
	displayName: 'Output Binary Values as Text',
	name: 'binaryAsText',
	type: 'boolean',
	default: false,
	description: 'Whether VARBINARY and BLOB values that are valid UTF-8 are text instead of base64',
};

export const sapValuesOption: INodeProperties = {
	displayName: 'SAP Values',
	name: 'sapValues',
	type: 'boolean',
	default: false,
	description:
		"Whether to convert by the ABAP dictionary: SAP's dates, times and timestamps become real ones, and amounts get the decimals of their currency",
};

/** Takes the fields above, as far as a node offers them, from its `options` collection. */
export function readOptions(options: IDataObject): ReadOptions {
	return {
		numbersAsText: options.numbersAsText === true,
		datesAsTimestamps: options.datesAsTimestamps === true,
		binaryAsText: options.binaryAsText === true,
	};
}
