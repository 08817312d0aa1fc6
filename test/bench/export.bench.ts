import { createRequire } from 'node:module';
import { join } from 'node:path';

import { n8nModules } from '../e2e/n8nModules';
import { registerNodeType, runNode } from '../fixtures/engine';
import type { Hana } from '../fixtures/hana';
import { type Figure, sideBySide } from './measure';
import { exportFile, onDocuments, query, queryNode, rate, ROWS, SQL } from './query/documents';

async function exportSpeed(hana: Hana): Promise<Figure[]> {
	const load = createRequire(join(n8nModules(), 'n8n-nodes-base/package.json'));
	const { ConvertToFile } = load('./dist/nodes/Files/ConvertToFile/ConvertToFile.node.js');
	const type = 'n8n-nodes-base.convertToFile';
	registerNodeType(type, new ConvertToFile());
	async function convert() {
		const before = [queryNode(hana, SQL, { maxRows: ROWS, maxSize: 500 })];
		const { output, error } = await runNode({ type, parameters: { operation: 'csv' }, before });
		if (!output[0]?.binary) throw error ?? new Error('Convert to File gave no file');
	}
	const exporting = (file: string) => () => rate(() => exportFile(hana, file, SQL, ROWS));
	const rates = await sideBySide({
		items: () => rate(() => query(hana, 'hdb', SQL, ROWS)),
		csv: exporting('csv'),
		xlsx: exporting('xlsx'),
		parquet: exporting('parquet'),
		converted: () => rate(convert),
	});
	const ratio = (
		file: 'csv' | 'xlsx' | 'parquet',
		name: string,
		other: number,
		atLeast?: number,
	) => ({
		name: `Query into ${file} against ${name}, rows/s`,
		value: rates[file] / other,
		unit: 'x',
		atLeast,
		detail: `${Math.round(rates[file])} against ${Math.round(other)} rows/s; ${ROWS} rows of 12 columns, replayed`,
	});
	return [
		ratio('csv', 'Query into items', rates.items, 1),
		ratio('csv', "Query and n8n's Convert to File", rates.converted, 3),
		ratio('xlsx', 'Query into items', rates.items),
		ratio('parquet', 'Query into items', rates.items),
	];
}

export default onDocuments(exportSpeed);
