import { useHana } from '../../fixtures/hana';
import { blockedOn, cells, outcome, runAll } from './outcome';

const hana = useHana();
const ids = async (table: string) =>
	(await cells(hana.sql(`SELECT ID FROM ${table} ORDER BY ID`))).flat();

/** A table with the rows 1 and 2, and two sessions that are out of autocommit. */
async function arrange(table: string) {
	await hana.sql(`CREATE COLUMN TABLE ${table} (ID INTEGER PRIMARY KEY, N INTEGER)`);
	await hana.sql(`INSERT INTO ${table} VALUES (?, 0)`, [[1], [2]]);
	const sessions = [await hana.connect(), await hana.connect()];
	for (const session of sessions) await session.begin();
	return sessions;
}

test('a failed statement is undone alone, and others see nothing before the commit', async () => {
	const [a] = await arrange('PARTLY');
	await a.sql('INSERT INTO PARTLY VALUES (3, 0)');
	expect(await outcome(a.sql('UPDATE PARTLY SET ID = 9'))).toBe(301);
	expect(await ids('PARTLY')).toEqual([1, 2]);
	await a.commit();
	expect(await ids('PARTLY')).toEqual([1, 2, 3]);
});

test.each([
	['ON', [1]],
	['OFF', [1, 2]],
])('with DDL autocommit %s, a rollback after DDL leaves %j', async (mode, left) => {
	const [a] = await arrange(`DDL_${mode}`);
	await runAll(
		a,
		`SET TRANSACTION AUTOCOMMIT DDL ${mode}`,
		`DELETE FROM DDL_${mode} WHERE ID = 2`,
		`CREATE TABLE MADE_${mode} (A INTEGER)`,
	);
	await a.rollback();
	expect(await ids(`DDL_${mode}`)).toEqual(left);
	expect(await outcome(hana.sql(`SELECT * FROM MADE_${mode}`))).toBe(mode === 'ON' ? 'ok' : 259);
});

test('READ ONLY outlives the transaction', async () => {
	const [a] = await arrange('GUARDED');
	await a.sql('SET TRANSACTION READ ONLY');
	await a.commit();
	for (const sql of [
		'DELETE FROM GUARDED',
		'DROP TABLE GUARDED',
		'DO BEGIN DELETE FROM GUARDED; END',
	]) {
		await expect(a.sql(sql)).rejects.toThrow('read-only');
	}
	await runAll(a, 'SET TRANSACTION READ WRITE', 'DELETE FROM GUARDED');
	expect(await ids('GUARDED')).toEqual([]);
});

test('REPEATABLE READ keeps its snapshot, and cannot overwrite a later change', async () => {
	const [a] = await arrange('SNAP');
	await runAll(a, 'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ', 'SELECT * FROM SNAP');
	await hana.sql('UPDATE SNAP SET N = 1');
	expect(await cells(a.sql('SELECT SUM(N) FROM SNAP'))).toEqual([[0]]);
	expect(await outcome(a.sql('UPDATE SNAP SET N = 2'))).toBe(138);
});

test('a writer waits for a locked row, and a reader does not', async () => {
	const [a, b] = await arrange('WAITED');
	await a.sql('UPDATE WAITED SET N = N + 1');
	const waiting = b.sql('UPDATE WAITED SET N = N + 1');
	expect(await blockedOn(hana, 'WAITED')).toBe('RECORD');
	expect(await ids('WAITED')).toEqual([1, 2]);
	await a.commit();
	await waiting;
	expect(await cells(b.sql('SELECT N FROM WAITED'))).toEqual([[2], [2]]);
});

test('NOWAIT fails the statement, and a lock wait timeout the whole transaction', async () => {
	const [a, b] = await arrange('BUSY');
	await a.sql('SELECT * FROM BUSY WHERE ID = 1 FOR UPDATE');
	await runAll(b, 'SET TRANSACTION LOCK WAIT TIMEOUT 50', 'DELETE FROM BUSY WHERE ID = 2');
	expect(await outcome(b.sql('SELECT * FROM BUSY FOR UPDATE NOWAIT'))).toBe(146);
	expect(await b.sql('SELECT ID FROM BUSY FOR UPDATE IGNORE LOCKED')).toEqual([]);
	expect(await outcome(b.sql('DELETE FROM BUSY'))).toBe(131);
	await b.commit();
	expect(await ids('BUSY')).toEqual([1, 2]);
});

test.each([
	['ALTERED', 'ALTER TABLE ALTERED ADD (X INTEGER)'],
	['LOCKED', 'LOCK TABLE LOCKED IN EXCLUSIVE MODE'],
])('%s: %s waits for writers, not for readers', async (table, sql) => {
	const [writer, reader] = await arrange(table);
	await reader.sql(`SELECT * FROM ${table}`);
	await writer.sql(`INSERT INTO ${table} VALUES (3, 0)`);
	const waiting = outcome(hana.sql(sql));
	expect(await blockedOn(hana, table)).toBe('OBJECT');
	await writer.commit();
	expect(await waiting).toBe('ok');
});

test('a closed connection rolls back and frees its locks', async () => {
	const [a] = await arrange('LEFT_BEHIND');
	await a.sql('DELETE FROM LEFT_BEHIND');
	await a.close();
	await hana.sql('UPDATE LEFT_BEHIND SET ID = ID + 2');
	expect(await ids('LEFT_BEHIND')).toEqual([3, 4]);
});

test('a sequence does not roll back, and its numbers can commit out of order', async () => {
	const [a, b] = await arrange('DRAWN');
	await hana.sql('CREATE SEQUENCE S START WITH 10 INCREMENT BY 5');
	const draw = 'INSERT INTO DRAWN VALUES (S.NEXTVAL, 0)';
	await a.sql(draw);
	await b.sql(draw);
	await b.rollback();
	await hana.sql(draw);
	expect(await ids('DRAWN')).toEqual([1, 2, 20]);
	await a.commit();
	expect(await ids('DRAWN')).toEqual([1, 2, 10, 20]);
});
