import { sendRows } from '../../../core/write/bulk';

async function batchesOf(action, rows) {
	const batches = [];
	const executeBatch = async (batch) => ({ rowsAffected: batches.push(batch.map(([, v]) => v)) });
	const columns = [
		{ name: 'K', type: { name: 'TIMESTAMP' } },
		{ name: 'V', type: { name: 'INTEGER' } },
	];
	const table = { schema: 'S', name: 'T', columns, primaryKey: ['K'] };
	const session = { prepare: async () => ({ executeBatch }) };
	await sendRows(session, action, { table, columns, keys: ['K'] }, rows);
	return batches;
}

const ROWS = ['10:00:00', '11:00:00', '10:00:00.000', '11:00:00'].map((time, at) => [
	`2026-03-01 ${time}`,
	at,
]);

test('a key that returns starts a new batch, however it is spelt', async () => {
	expect(await batchesOf('upsert', ROWS)).toEqual([
		[0, 1],
		[2, 3],
	]);
});

test('the match columns of a replace do not split its inserts', async () => {
	expect(await batchesOf('insert', ROWS)).toEqual([[0, 1, 2, 3]]);
});
