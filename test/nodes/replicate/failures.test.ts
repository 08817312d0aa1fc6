import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { TLSSocket } from 'node:tls';
import { Client } from 'pg';

import { createAuthority } from '../../fixtures/certificates';
import { testCredential } from '../../fixtures/engine';
import { createPostgres, useHana } from '../../fixtures/hana';
import { connectMySql } from '../../fixtures/mysql';
import { until } from '../../fixtures/until';
import { TARGETS, useRig } from './rig';

const hana = useHana();
const rig = useRig(hana, 'postgres');
const closers = [];
afterEach(async () => await Promise.all(closers.splice(0).map((close) => close())));

describe('input', () => {
	test.each([
		['an ordinary row', () => ({ ID: 2 }), /Item 1 is not a change event/],
		['no key', (event) => ({ ...event, key: null }), /Item 1, .* has no key/],
		['an empty key', (event) => ({ ...event, key: {} }), /has no key/],
		['a null key', (event) => ({ ...event, key: { ID: null } }), /no value for the key column ID/],
		['another key', (event) => ({ ...event, key: { NAME: 'a' } }), /a change to it has \(NAME\)/],
		['a changed description', (event) => ({ ...event, description: '1:x' }), /"description"/],
		[
			'an unordered event',
			(event) => ({ ...event, unordered: true }),
			/Item 1 is marked "unordered"/,
		],
	])(
		'%s is a clear error, and the good item before it is not applied',
		async (_, spoil, message) => {
			const t = rig.events('ID INTEGER');
			await rig.apply([t.insert({ ID: 0 })]);
			const { error } = await rig.run([t.insert({ ID: 1 }), spoil(t.insert({ ID: 2 }))]);
			expect(error.message).toMatch(message);
			expect(await rig.rows(t.name)).toEqual([[0]]);
		},
	);

	test('Execute Once is refused, since it would drop all of a page but its first change', async () => {
		const t = rig.events('ID INTEGER');
		const { error } = await rig.run([t.insert({ ID: 1 })], {}, { executeOnce: true });
		expect(error.message).toMatch(/Execute Once/);
	});

	test.each(['continueRegularOutput', 'continueErrorOutput'])(
		'under %s the error stays in the data of the run, for the trigger to find',
		async (onError) => {
			const t = rig.events('ID INTEGER');
			const { run } = await rig.run([t.insert({ ID: 'x' })], {}, { onError, name: 'Replicate' });
			expect(run.data.resultData.runData.Replicate[0].error.message).toMatch(/does not fit/);
		},
	);

	test('binary values that come as text are refused', async () => {
		const t = rig.events('ID INTEGER, B VARBINARY(4)', ['ID'], { values: { binaryAsText: true } });
		expect(await rig.refuse([t.insert({ ID: 1, B: 'ABCD' })])).toMatch(
			/Output Binary Values as Text/,
		);
	});
});

describe.each(['postgres', 'mysql'])('the connection to %s', (kind) => {
	const rig = useRig(hana, kind);
	const blocked = async () => (await rig.target.waiting())[0];

	/** A table whose row 1 another session holds, so that the page stops in the middle. */
	async function heldUp() {
		const t = rig.events('ID INTEGER, QTY INTEGER');
		await rig.apply([t.insert({ ID: 0 }), t.insert({ ID: 1, QTY: 1 })]);
		const holder =
			kind === 'mysql'
				? await connectMySql(rig.target.credential)
				: new Client(rig.target.credential);
		await holder.connect();
		closers.push(() => holder.end());
		await holder.query(`BEGIN; SELECT 1 FROM ${t.name.toLowerCase()} WHERE id = 1 FOR UPDATE`);
		const page = [t.delete({ ID: 0 }), t.update({ ID: 1, QTY: 2 })];
		return { t, page, release: async () => await holder.query('COMMIT') };
	}

	test('runs share one pooled connection, and survive its loss while idle', async () => {
		const t = rig.events('ID INTEGER');
		const { relay, target } = await rig.relay();
		await rig.apply([t.copyStart()]);
		const run = (ID) =>
			rig.apply([t.snapshot({ ID }, ID)], {}, { target: { ...target, maxConnections: 1 } });
		await Promise.all([1, 2, 3, 4].map(run));
		expect(relay.accepted).toBe(1);
		relay.cutAll();
		await run(5);
		expect(await rig.rows(t.name)).toHaveLength(5);
	});

	test('a session ended in the middle of a page is replaced, and the page applied once', async () => {
		const { t, page, release } = await heldUp();
		const running = rig.apply(page);
		const id = await until(blocked);
		await rig.sql(kind === 'mysql' ? `KILL ${id}` : `SELECT pg_terminate_backend(${id})`);
		await release();
		expect(await running).toMatchObject({ upserted: 1, deleted: 1, skipped: 0 });
		expect(await rig.rows(t.name)).toEqual([[1, 2]]);
	});

	test('an old page that waits behind a newer one is skipped when its turn comes', async () => {
		const { t, page, release } = await heldUp();
		const newer = rig.apply([...page, t.update({ ID: 1, QTY: 3 })]);
		await until(blocked);
		const old = rig.apply(page);
		await until(async () => (await rig.target.waiting()).length === 2);
		await release();
		await newer;
		expect(await old).toMatchObject({ skipped: 2 });
		expect(await rig.rows(t.name)).toEqual([[1, 3]]);
	});

	test('a page that waits holds up no other table', async () => {
		const { page, release } = await heldUp();
		const running = rig.apply(page);
		await until(blocked);
		const other = rig.events('ID INTEGER');
		await rig.applyAll(other.copy([{ ID: 1 }]));
		await release();
		expect(await running).toMatchObject({ upserted: 1 });
	});

	test('a connection that is cut for good in the middle of a page fails the run, and loses nothing', async () => {
		const { t, page, release } = await heldUp();
		const { relay, target } = await rig.relay();
		const running = rig.refuse(page, {}, { target });
		await until(blocked);
		relay.refusing = true;
		relay.cutAll();
		expect(await running).toMatch(/Could not connect/);
		await release();
		expect((await rig.rows(t.name)).join(' ')).toBe('0, 1,1');
		expect(await rig.apply(page)).toMatchObject({ skipped: 0 });
		expect(await rig.rows(t.name)).toEqual([[1, 2]]);
	});

	test('a timeout or a stopped execution applies nothing', async () => {
		const { t, page, release } = await heldUp();
		const { error } = await rig.run(page, { options: { timeout: 1 } });
		expect(error.description).toMatch(/Raise the Timeout|raise the Timeout/);
		const stop = new AbortController();
		const running = rig.run(page, {}, { signal: stop.signal });
		await until(blocked);
		stop.abort();
		await running;
		await release();
		expect(await rig.apply(page)).toMatchObject({ skipped: 0 });
		expect(await rig.rows(t.name)).toEqual([[1, 2]]);
	});

	test('a server that has gone silent ends the run', async () => {
		const t = rig.events('ID INTEGER');
		const { relay, target } = await rig.relay();
		await rig.apply([t.insert({ ID: 1 })], {}, { target });
		relay.stall();
		const { error } = await rig.run([t.insert({ ID: 2 })], { options: { timeout: 1 } }, { target });
		expect(error.message).toMatch(/did not answer within 1 s/);
	});
});

describe.each(TARGETS)('a write that %s refuses', (kind) => {
	const rig = useRig(hana, kind);

	/** No test fills a disk: a trigger raises the database's own error for it. */
	const FULL = {
		postgres: (
			table,
		) => `CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
			CREATE TRIGGER fill BEFORE INSERT ON ${table} FOR EACH ROW EXECUTE FUNCTION fill()`,
		mysql: (table) => `CREATE TRIGGER fill BEFORE INSERT ON ${table} FOR EACH ROW
			SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1114, MESSAGE_TEXT = 'The table is full'`,
		hana: (table) => `CREATE TRIGGER fill BEFORE INSERT ON ${table} FOR EACH ROW
			BEGIN SIGNAL SQL_ERROR_CODE 10001 SET MESSAGE_TEXT = 'disk full'; END`,
	};

	async function losesNothing(prevent, cause) {
		const t = rig.events('ID INTEGER');
		await rig.apply([t.insert({ ID: 1 })]);
		const page = [t.delete({ ID: 1 }), t.insert({ ID: 2 })];
		const { allow, target } = await prevent(t.name);
		const parameters = { targetSchema: rig.target.credential.schema ?? '' };
		expect(await rig.refuse(page, parameters, { target })).toMatch(cause);
		expect(await rig.rows(t.name)).toEqual([[1]]);
		await allow();
		expect(await rig.apply(page, parameters, { target })).toMatchObject({ skipped: 0 });
		expect(await rig.rows(t.name)).toEqual([[2]]);
	}

	test('for a full disk fails the run, and loses nothing', async () => {
		await losesNothing(
			async (table) => {
				await rig.sql(FULL[kind](table));
				const drop = `DROP TRIGGER fill${kind === 'postgres' ? ` ON ${table}` : ''}`;
				return { allow: async () => await rig.sql(drop) };
			},
			kind === 'hana' ? /disk full/ : /full.*Make room/,
		);
	});

	test('for a missing privilege fails the run, and loses nothing', async () => {
		const { user, password, database } = rig.target.credential;
		await losesNothing(async (table) => {
			if (kind === 'postgres') {
				await rig.sql(`REVOKE INSERT ON ${table} FROM ${user}`);
				return { allow: async () => await rig.sql(`GRANT INSERT ON ${table} TO ${user}`) };
			}
			const target = kind === 'hana' ? await hana.createUser() : { user: `${user}_2` };
			const sql = kind === 'hana' ? rig.sql : rig.target.asAdmin;
			if (kind === 'mysql') await sql(`CREATE USER ${target.user} IDENTIFIED BY '${password}'`);
			const all = kind === 'hana' ? `SCHEMA ${user}` : `${database}.*`;
			await sql(`GRANT SELECT, UPDATE, DELETE ON ${all} TO ${target.user}`);
			const one = kind === 'hana' ? table : `${database}.${table.toLowerCase()}`;
			return { target, allow: async () => await sql(`GRANT INSERT ON ${one} TO ${target.user}`) };
		}, /denied.*The user needs|insufficient privilege/);
	});
});

describe('the test button', () => {
	const press = async (changes) =>
		await testCredential('sapHanaReplicate', 'sapHanaPostgresTargetApi', {
			...rig.target.credential,
			...changes,
		});

	/** Answers PostgreSQL's request for TLS, and passes the rest on to the test's own server. */
	async function tlsFront(options) {
		const sockets = [];
		const server = createServer((socket) =>
			socket.once('data', () => {
				socket.write('S');
				const secure = new TLSSocket(socket, { isServer: true, ...options });
				const upstream = connect(rig.target.credential.port, rig.target.credential.host);
				secure.once('secure', () => (front.client = secure.getPeerCertificate().subject?.CN));
				secure.pipe(upstream).pipe(secure);
				for (const end of [secure, upstream]) sockets.push(end.on('error', () => undefined));
			}),
		);
		await once(server.listen(0, '127.0.0.1'), 'listening');
		closers.push(
			() => sockets.forEach((socket) => socket.destroy()),
			() => server.close(),
		);
		const front = {
			address: { host: '127.0.0.1', port: server.address().port },
			client: undefined,
		};
		return front;
	}

	test('signs in, and names the cause when it cannot', async () => {
		expect(await press({})).toEqual({
			status: 'OK',
			message: expect.stringMatching(/PostgreSQL \d+/),
		});
		const { relay, target } = await rig.relay();
		relay.refusing = true;
		for (const [changes, cause] of [
			[{ password: 'not-the-password' }, /authentication failed.*Check the user and password/],
			[{ database: 'nowhere' }, /"nowhere" does not exist/],
			[{ user: ' ' }, /has no User/],
			[{ host: '127.0.0.1:1' }, /host name or an IP address alone/],
			[{ tls: 'verify' }, /set TLS to Off/],
			[target, new RegExp(`127.0.0.1:${relay.port}`)],
		]) {
			const result = await press(changes);
			expect(result).toEqual({ status: 'Error', message: expect.stringMatching(cause) });
			expect(result.message).not.toContain('not-the-password');
		}
	});

	test('refuses a read-only database', async () => {
		const standby = await createPostgres();
		closers.push(standby.close);
		await standby.sql(`ALTER DATABASE ${standby.database} SET default_transaction_read_only = on`);
		expect(await press(standby.credential)).toMatchObject({
			status: 'Error',
			message: expect.stringMatching(/read-only/),
		});
	});

	test('verifies the certificate and its name, and presents a client certificate', async () => {
		const authority = createAuthority();
		const front = await tlsFront({ ...authority.issue(), requestCert: true });
		const caCertificate = authority.cert.replaceAll('\n', ' ');
		const { cert, key } = authority.issue({ commonName: 'mirror' });
		expect(
			await press({ ...front.address, caCertificate, clientCertificate: cert, clientKey: key }),
		).toMatchObject({ status: 'OK' });
		expect(front.client).toBe('mirror');
		expect((await press({ ...front.address, tls: 'verify' })).message).toMatch(/CA certificate/);
		expect(await press({ ...front.address, tls: 'unverified' })).toMatchObject({ status: 'OK' });
		const misnamed = await tlsFront(authority.issue({ altNames: ['DNS:localhost'] }));
		expect((await press({ ...misnamed.address, caCertificate })).message).toMatch(/does not match/);
	});
});

describe('a HANA target', () => {
	const hanaRig = useRig(hana, 'hana');

	test.each(['before', 'after'])(
		'applies a page once when the connection is lost %s COMMIT',
		async (when) => {
			const t = hanaRig.events('ID INTEGER');
			const { relay, target } = await hanaRig.relay();
			await hanaRig.apply([t.insert({ ID: 1 })], {}, { target });
			const dropped = relay.dropAt({ message: 'commit', when });
			const report = await hanaRig.apply(
				[t.delete({ ID: 1 }), t.insert({ ID: 2 })],
				{},
				{ target },
			);
			await dropped;
			expect(report.skipped).toBe(when === 'after' ? 2 : 0);
			expect(await hanaRig.rows(t.name)).toEqual([[2]]);
		},
	);
});
