import { brief, useCdc } from './harness';
import released from './format1/capture.json';

const cdc = useCdc();
const { sql } = cdc;
const schema = 'FORMAT_1';

/**
 * The statements and rows of commit e1bc34d, stopped with a run under way, a change not yet stamped
 * and a copy of two partitions half done. Only what this server assigns is replaced: ids and the day.
 */
async function restoreDump() {
	const isTrigger = (statement) => statement.startsWith('CREATE TRIGGER');
	await sql(`CREATE SCHEMA ${schema}`);
	for (const statement of released.ddl.filter((one) => !isTrigger(one))) {
		await sql(statement.replace('START WITH 1 ', 'START WITH 4 '));
	}
	const today = new Date().toISOString().slice(0, 10);
	for (const [table, rows] of Object.entries(released.rows)) {
		for (const row of rows) {
			const oid = `SELECT TO_NVARCHAR(TABLE_OID) AS OID FROM SYS.TABLES WHERE SCHEMA_NAME = ? AND TABLE_NAME = ?`;
			const [found] = table.endsWith('CAPTURES') ? await sql(oid, [schema, row[2]]) : [];
			const own = (text) =>
				text.replace(/^2026-12-29/, today).replace(/(?<="tableOid":")\d+/, found?.OID);
			const values = row.map((value) => (typeof value === 'string' ? own(value) : value));
			await sql(`INSERT INTO ${schema}.${table} VALUES (${row.map(() => '?')})`, values);
		}
	}
	for (const statement of released.ddl.filter(isTrigger)) await sql(statement);
}

test('capture tables of format 1 carry on with no loss and no reload', async () => {
	await restoreDump();
	const trigger = await cdc.start(['CHANGED', 'COPIED'], {
		schema,
		runMode: 'fullThenChanges',
		credential: { sapClient: '100' },
		settings: [
			{ table: 'CHANGED', filter: 'QTY > 0' },
			{ table: 'COPIED', keyRanges: 2 },
		],
		options: { captureSchema: schema, checkpointKey: 'released', pageSize: 2 },
	});
	await sql(`INSERT INTO ${schema}.CHANGED VALUES ('100', 9, 'NEW', 1)`);
	await trigger.seen('insert 100/9');
	await trigger.seen('delete 1');

	const of = (name) => trigger.events.filter(({ table }) => table === name);
	expect(brief(of('CHANGED'))).toEqual([
		'insert 100/2',
		'delete 100/1',
		'insert 100/3',
		'insert 100/9',
	]);
	expect(of('CHANGED')[0]).toMatchObject({ id: '57ec800742e0ac60:4:2:1', previous: null });
	const copied = brief(of('COPIED'));
	expect([...copied.slice(0, 2).sort(), ...copied.slice(2)]).toEqual([
		'snapshot 3',
		'snapshot 6',
		'copyEnd',
		'delete 1',
	]);
	for (const { table, position } of trigger.events) {
		expect(position.split('.')[0]).toBe(released.generations[table]);
	}
	expect(trigger.failures).toEqual([]);
	expect(await sql(`SELECT MAX(VERSION) AS V FROM ${schema}.N8N_CDC_FORMAT`)).toEqual([{ V: 2 }]);
});
