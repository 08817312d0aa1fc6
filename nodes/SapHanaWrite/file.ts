import type { IExecuteFunctions } from 'n8n-workflow';

import type { StoredFile } from '../../core/files/read/table';

const PIECE_BYTES = 2 ** 16;

async function* piecesOf(base64: string): AsyncIterable<Uint8Array> {
	const bytes = Buffer.from(base64, 'base64');
	for (let at = 0; at < bytes.length; at += PIECE_BYTES) yield bytes.subarray(at, at + PIECE_BYTES);
}

/** n8n holds an item's file in its binary data store or, without one, in the item. */
export function fileOf(context: IExecuteFunctions, item: number): StoredFile {
	const field = context.getNodeParameter('binaryField', item) as string;
	const { id, data, fileName } = context.helpers.assertBinaryData(item, field);
	return {
		name: fileName ?? (typeof field === 'string' ? field : 'data'),
		open: async () =>
			id ? await context.helpers.getBinaryStream(id, PIECE_BYTES) : piecesOf(data),
	};
}
