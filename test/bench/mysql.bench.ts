import { connectMySql, startMySql } from '../fixtures/mysql';
import type { Figure } from './measure';
import { againstUpsert, named, ordersOf } from './upserts';

const ROWS = 20_000;

export default async function (): Promise<Figure[]> {
	// n8n's node needs the server's usual SQL mode.
	const { credential, close } = await startMySql('--sql-mode=STRICT_TRANS_TABLES');
	const connection = await connectMySql(credential);
	const figures = await againstUpsert({
		name: 'MySql',
		node: (queryBatching) => ({
			typeVersion: 2.5,
			parameters: {
				operation: 'upsert',
				table: named('orders'),
				columnToMatchOn: 'id',
				options: { queryBatching },
			},
			credentials: { mySql: credential },
		}),
		replicate: {
			type: 'sapHanaReplicate',
			parameters: { target: 'mysql' },
			credentials: { sapHanaMySqlTargetApi: credential },
		},
		schema: 'SALES',
		rows: ordersOf(ROWS),
		sql: async (text) => (await connection.query(text))[0],
		atLeast: 3,
	});
	await connection.end();
	await close();
	return figures;
}
