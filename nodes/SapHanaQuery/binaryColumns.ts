import type { IExecuteFunctions, INodeExecutionData, INodeProperties } from 'n8n-workflow';

import type { ResultColumn, SqlRow } from '../../core/driver/session';
import { familyOf } from '../../core/values/family';
import type { JsonRow } from '../../core/values/json';
import { distinctNames } from '../../core/values/read';

export const binaryAsFilesOption: INodeProperties = {
	displayName: 'Output Binary Values as Files',
	name: 'binaryAsFiles',
	type: 'boolean',
	default: false,
	description:
		"Whether VARBINARY and BLOB values are the item's binary data, named after their columns, instead of base64 fields",
};

/** The binary columns of a result, on their way into the items' binary data. */
export class BinaryColumns {
	private readonly files: Array<{ name: string; index: number }>;

	constructor(columns: ResultColumn[]) {
		this.files = distinctNames(columns)
			.map((name, index) => ({ name, index }))
			.filter(({ index }) => familyOf(columns[index].type) === 'binary');
	}

	/** Leaves the buffers in the row, for `attach` to move, instead of encoding them. */
	keepBytes(row: SqlRow, toJson: (row: SqlRow) => JsonRow): JsonRow {
		const rest = [...row];
		for (const { index } of this.files) rest[index] = null;
		const buffers = Object.fromEntries(this.files.map(({ name, index }) => [name, row[index]]));
		return { ...toJson(rest), ...buffers } as JsonRow;
	}

	async attach(context: IExecuteFunctions, item: INodeExecutionData): Promise<void> {
		for (const { name } of this.files) {
			const bytes = item.json[name];
			delete item.json[name];
			if (!Buffer.isBuffer(bytes)) continue;
			item.binary = {
				...item.binary,
				[name]: await context.helpers.prepareBinaryData(bytes, name),
			};
		}
	}
}
