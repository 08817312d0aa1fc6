/** A connection that is open and dead is given up, and one that waits for a long statement is not. */
import { Client } from 'pg';

import { closeAllPools } from '../../../core/driver/database';
import { withMySql } from '../../../core/replicate/sql/mysql/connection';
import { withPostgres } from '../../../core/replicate/sql/postgres/connection';
import { mySqlSettings } from '../../../nodes/SapHanaReplicate/mysql';
import { postgresSettings } from '../../../nodes/SapHanaReplicate/postgres';
import { createPostgres, DRIVERS, useHana } from '../../fixtures/hana';
import { createMySql } from '../../fixtures/mysql';
import { startRelay, type Relay } from '../../fixtures/network';
import { until } from '../../fixtures/until';
import { ask, databaseFor, failureOf, scalar } from './database';

const hana = useHana();
const SHORT_MS = 100;
/** A second opinion gets half as long again, which must be enough on a busy machine. */
const PATIENT_MS = 1200;
let relay: Relay;

afterEach(async () => {
	await relay.close();
	await closeAllPools();
});

describe.each(DRIVERS)('%s', (driver) => {
	const LOST = { kind: 'connectionLost', temporary: true };
	const open = (quietMs) => databaseFor({ ...hana.credential, port: relay.port, driver, quietMs });
	beforeEach(async () => void (relay = await startRelay(hana.credential)));

	test.each(['before', 'after'] as const)('silence %s HANA got the statement', async (when) => {
		const database = open(300);
		void relay.dropAt({ sql: /'mine'/, when, how: 'stall' });
		expect(await failureOf(ask(database, "SELECT 'mine' FROM DUMMY"))).toMatchObject(LOST);
		expect(await ask(open(undefined))).toBe(hana.credential.user);
	});

	test('silence on new connections too', async () => {
		const session = await open(SHORT_MS).openSession();
		relay.stall();
		expect(await failureOf(scalar(session, 'SELECT 1 FROM DUMMY'))).toMatchObject(LOST);
		expect(session.alive).toBe(false);
	});

	test('silence after a commit leaves its outcome unknown', async () => {
		void relay.dropAt({ message: 'commit', when: 'after', how: 'stall' });
		const work = (session) => session.transaction(() => scalar(session, 'SELECT 1 FROM DUMMY'));
		expect((await failureOf(open(SHORT_MS).withSession(work))).kind).toBe('outcomeUnknown');
	});

	test('a statement that waits for a lock is left alone', async () => {
		await hana.sql(`CREATE TABLE ${driver} (N INTEGER)`);
		await hana.sql(`INSERT INTO ${driver} VALUES (1)`);
		const holder = await hana.connect();
		await holder.begin();
		await holder.sql(`UPDATE ${driver} SET N = 2`);
		const update = open(PATIENT_MS).withSession((session) =>
			session.execute(`UPDATE ${driver} SET N = 3`),
		);
		// The second connection has asked, and signed out.
		await until(() => relay.accepted > 1 && relay.open === 1);
		expect(relay.requests.some(({ sql }) => sql?.includes('M_CONNECTIONS'))).toBe(true);
		await holder.rollback();
		expect((await update).rowsAffected).toBe(1);
	});
});

const one = async (connection) => (await connection.query('SELECT 1')).rows;

function testIdleSilence(run) {
	test('idle connections that fell silent cost one failure together', async () => {
		await Promise.all([run(PATIENT_MS, one), run(PATIENT_MS, one)]);
		relay.cutAll('stall');
		expect(await failureOf(run(PATIENT_MS, one))).toMatchObject({
			message: expect.stringContaining('fell silent'),
			temporary: true,
		});
		expect(await run(PATIENT_MS, one)).toEqual([['1']]);
	});
}

describe('PostgreSQL', () => {
	let postgres;
	beforeAll(async () => void (postgres = await createPostgres()));
	afterAll(() => postgres.close());
	beforeEach(async () => void (relay = await startRelay(postgres)));

	const run = (quietMs, work) =>
		withPostgres({ ...postgresSettings({ ...postgres, port: relay.port }), quietMs }, {}, work);

	testIdleSilence(run);

	test('silence on new connections too', async () => {
		const failure = await failureOf(
			run(SHORT_MS, (connection) => (relay.stall(), one(connection))),
		);
		expect(failure.message).toContain('fell silent');
	});

	test('a statement that waits for a lock is left alone', async () => {
		const { host, port, user, password, database } = postgres;
		const holder = new Client({ host, port, user, password, database });
		await holder.connect();
		await holder.query('SELECT pg_advisory_lock(1)');
		const waiting = run(PATIENT_MS, (connection) =>
			connection.query('SELECT 7, pg_advisory_xact_lock(1)'),
		);
		await until(() => relay.accepted > 1 && relay.open === 1);
		await holder.end();
		expect((await waiting).rows[0][0]).toBe('7');
	});
});

describe('MySQL', () => {
	let mysql;
	beforeAll(async () => void (mysql = await createMySql()));
	afterAll(() => mysql.close());
	beforeEach(async () => void (relay = await startRelay(mysql.credential)));

	const run = (quietMs, work) =>
		withMySql({ ...mySqlSettings({ ...mysql.credential, port: relay.port }), quietMs }, {}, work);

	testIdleSilence(run);

	test('a statement that waits for a lock is left alone', async () => {
		const lock = `'${mysql.credential.user}'`;
		await mysql.sql(`DO GET_LOCK(${lock}, 0)`);
		const waiting = run(PATIENT_MS, (connection) =>
			connection.query(`SELECT GET_LOCK(${lock}, 100)`),
		);
		await until(() => relay.accepted > 2);
		await mysql.sql(`DO RELEASE_LOCK(${lock})`);
		expect((await waiting).rows).toEqual([['1']]);
	});
});
