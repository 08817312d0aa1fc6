import { requireTable } from '../../../core/catalog/lookup';
import { maskedColumns } from '../../../core/catalog/masks';
import { clientColumnOf, clientCondition } from '../../../core/dictionary/client';
import { useHana } from '../../fixtures/hana';
import { databaseFor } from '../driver/database';

const hana = useHana();

const ask = (question, name, { as = hana.credential, more = [] } = {}) =>
	databaseFor(as).withSession(async (session) =>
		question(session, await requireTable(session, hana.schema, name), ...more),
	);

describe('the client column', () => {
	test.each([
		['RCLNT NVARCHAR(3), ID INT, PRIMARY KEY (RCLNT, ID)', 'RCLNT'],
		['ID INT PRIMARY KEY, "mandt" NVARCHAR(100)', 'mandt'],
		['CLIENT NVARCHAR(3), MANDT NVARCHAR(3), PRIMARY KEY (CLIENT)', 'CLIENT'],
		['ID INT, MANDANT VARCHAR(3)', 'MANDANT'],
		['CLIENT NVARCHAR(40) PRIMARY KEY', undefined],
		['ID INT PRIMARY KEY, CLIENT NVARCHAR(3)', undefined],
	])('of (%s) is %s by its name', async (columns, expected) => {
		await hana.sql(`CREATE TABLE NAMED (${columns})`);
		const found = await ask(clientColumnOf, 'NAMED').finally(() => hana.sql('DROP TABLE NAMED'));
		expect(found).toBe(expected);
	});

	test('is what the dictionary says, for those who may read it', async () => {
		for (const statement of [
			'CREATE TABLE DD03L (TABNAME NVARCHAR(30), FIELDNAME NVARCHAR(30), AS4LOCAL NVARCHAR(1), POSITION NVARCHAR(4), KEYFLAG NVARCHAR(1), DATATYPE NVARCHAR(10))',
			"INSERT INTO DD03L VALUES ('ODD', '.INCLUDE', 'A', '0001', 'X', '')",
			"INSERT INTO DD03L VALUES ('ODD', 'ZZOWNER', 'A', '0002', 'X', 'CLNT')",
			"INSERT INTO DD03L VALUES ('SHARED', 'JOB', 'A', '0001', 'X', 'CHAR')",
			"INSERT INTO DD03L VALUES ('SHARED', 'MANDT', 'A', '0002', 'X', 'CLNT')",
			'CREATE TABLE ODD (ZZOWNER NVARCHAR(3) PRIMARY KEY)',
			'CREATE TABLE SHARED (JOB NVARCHAR(9), MANDT NVARCHAR(3))',
			'CREATE VIEW OURS AS SELECT 1 AS ID, ZZOWNER AS "SAPClient" FROM ODD',
		])
			await hana.sql(statement);
		expect(await ask(clientCondition, 'ODD', { more: ['100'] })).toBe(`"ZZOWNER" = '100'`);
		expect(await ask(clientCondition, 'ODD')).toBeUndefined();
		expect(await ask(clientCondition, 'SHARED', { more: ['100'] })).toBeUndefined();
		expect(await ask(clientCondition, 'SHARED', { more: ['100', 'mandt'] })).toBe(
			`"MANDT" = '100'`,
		);
		await expect(ask(clientCondition, 'ODD', { more: ['100', 'X'] })).rejects.toThrow('no column');
		expect(await ask(clientColumnOf, 'OURS')).toBe('SAPClient');

		const as = await hana.createUser();
		await hana.sql(`GRANT SELECT ON SHARED TO ${as.user}`);
		expect(await ask(clientColumnOf, 'SHARED', { as })).toBe('MANDT');
	});
});

test('a column is masked for a user without UNMASKED, in the table and in their view of it', async () => {
	const as = await hana.createUser();
	const { sql } = await hana.connect(as);
	await hana.sql("CREATE TABLE STAFF (ID INT, IBAN NVARCHAR(9)) WITH MASK (IBAN USING '****')");
	await hana.sql("INSERT INTO STAFF VALUES (1, 'DE02')");
	await hana.sql(`GRANT SELECT, CREATE ANY ON SCHEMA ${hana.schema} TO ${as.user}`);
	await sql(`CREATE VIEW ${hana.schema}.PAY AS SELECT IBAN AS ACCOUNT FROM ${hana.schema}.STAFF`);
	const read = async () => (await sql(`SELECT IBAN FROM ${hana.schema}.STAFF`))[0].IBAN;

	expect([await read(), await ask(maskedColumns, 'STAFF', { as })]).toEqual(['****', ['IBAN']]);
	expect(await ask(maskedColumns, 'PAY', { as })).toEqual(['ACCOUNT']);
	expect(await ask(maskedColumns, 'STAFF')).toEqual([]);
	await hana.sql(`GRANT UNMASKED ON STAFF TO ${as.user}`);
	expect([await read(), await ask(maskedColumns, 'STAFF', { as })]).toEqual(['DE02', []]);
	await hana.sql(`REVOKE UNMASKED ON STAFF FROM ${as.user}`);
	await hana.sql('ALTER TABLE STAFF DROP MASK (IBAN)');
	expect([await read(), await ask(maskedColumns, 'STAFF', { as })]).toEqual(['DE02', []]);
});
