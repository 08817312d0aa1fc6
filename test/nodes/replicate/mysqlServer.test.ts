import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

import { createAuthority } from '../../fixtures/certificates';
import { columnsOf, eventsOf } from '../../fixtures/changeEvents';
import { runNode, testCredential } from '../../fixtures/engine';
import { connectMySql, startMySql } from '../../fixtures/mysql';
import { startRelay } from '../../fixtures/network';

const PACKET_BYTES = 2 ** 18;
const authority = createAuthority();
const caCertificate = authority.cert;
let server, admin, folder;

/** A server of its own, with TLS, small packets, and names stored in lower case as on Azure. */
beforeAll(async () => {
	folder = mkdtempSync(join(tmpdir(), 'mysql-tls-'));
	const files = {
		ca: authority.cert,
		...authority.issue({ commonName: 'server', altNames: ['IP:127.0.0.1'] }),
	};
	for (const [name, pem] of Object.entries(files)) writeFileSync(join(folder, name), pem);
	server = await startMySql(
		...Object.keys(files).map((name) => `--ssl-${name}=${join(folder, name)}`),
		`--max-allowed-packet=${PACKET_BYTES}`,
		'--lower-case-table-names=1',
	);
	admin = await connectMySql(server.admin);
});

afterAll(async () => {
	await admin?.end();
	await server?.close();
	rmSync(folder, { recursive: true });
});

describe('the test button', () => {
	const press = async (changes) =>
		await testCredential('sapHanaReplicate', 'sapHanaMySqlTargetApi', {
			...server.credential,
			...changes,
		});

	test('signs in, and names the cause when it cannot', async () => {
		expect(await press({})).toEqual({
			status: 'OK',
			message: expect.stringMatching(/(MySQL|MariaDB) \d+/),
		});
		const [refusing, silent] = [await startRelay(server.admin), await startRelay(server.admin)];
		refusing.refusing = true;
		silent.stall();
		for (const [changes, cause] of [
			[{ password: 'not-the-password' }, /Access denied.*Check the user, password/],
			[{ database: 'nowhere' }, /'nowhere'.*Check Database/],
			[{ database: `${server.credential.database}_2` }, /Unknown database.*Check Database/],
			[{ user: ' ' }, /has no User/],
			[{ port: refusing.port }, new RegExp(`127.0.0.1:${refusing.port}.*Check the host`)],
			[{ port: silent.port, connectTimeout: 1 }, /did not answer in time/],
		]) {
			const result = await press(changes);
			expect(result).toEqual({ status: 'Error', message: expect.stringMatching(cause) });
			expect(result.message).not.toContain('not-the-password');
		}
		await Promise.all([refusing.close(), silent.close()]);
	});

	test('refuses a read-only server', async () => {
		await admin.query('SET GLOBAL read_only = 1');
		const result = await press({}).finally(() => admin.query('SET GLOBAL read_only = 0'));
		expect(result).toEqual({ status: 'Error', message: expect.stringMatching(/read-only/) });
	});

	test('verifies the certificate and its name, and presents a client certificate', async () => {
		expect(await press({ caCertificate })).toMatchObject({ status: 'OK' });
		expect(await press({ tls: 'unverified' })).toMatchObject({ status: 'OK' });
		expect((await press({ tls: 'verify' })).message).toMatch(/CA certificate/);
		expect((await press({ host: 'localhost', caCertificate })).message).toMatch(/does not match/);
		const { password, database } = server.credential;
		await admin.query(`CREATE USER certified IDENTIFIED BY '${password}' REQUIRE SUBJECT '/CN=mirror';
			GRANT SELECT ON ${database}.* TO certified`);
		const { cert, key } = authority.issue({ commonName: 'mirror' });
		const certified = { user: 'certified', caCertificate };
		expect((await press(certified)).message).toMatch(/Access denied.*TLS/);
		expect(await press({ ...certified, clientCertificate: cert, clientKey: key })).toMatchObject({
			status: 'OK',
		});
	});
});

describe('over TLS', () => {
	const apply = async (items, options = {}) =>
		await runNode({
			type: 'sapHanaReplicate',
			parameters: { target: 'mysql', options },
			credentials: { sapHanaMySqlTargetApi: { ...server.credential, caCertificate } },
			items,
		});
	const events = (name) => eventsOf('S', name, { columns: columnsOf('ID INTEGER, NOTE NCLOB') });
	const totals = async (table) => {
		const sql = `SELECT COUNT(*), MAX(CHAR_LENGTH(note)) FROM ${server.credential.database}.${table}`;
		return (await admin.query({ sql, rowsAsArray: true }))[0][0];
	};

	test('a page larger than a packet arrives, and a row that is larger is named', async () => {
		const t = events('NOTES');
		const NOTE = "😀'".repeat(5000);
		const page = Array.from({ length: 40 }, (_, ID) => t.insert({ ID, NOTE }));
		expect((await apply(page)).error).toBeUndefined();
		const { error } = await apply([
			t.delete({ ID: 1 }),
			t.insert({ ID: 99, NOTE: 'x'.repeat(PACKET_BYTES) }),
		]);
		expect(error.message).toMatch(`max_allowed_packet is ${PACKET_BYTES}`);
		expect(await totals('notes')).toEqual([40, 10_000]);
	});

	test('a table with an upper-case name is found again where the server folds names', async () => {
		const t = events('UPPER_CASE');
		for (const page of [...t.copy([{ ID: 1 }]), [t.insert({ ID: 2, NOTE: 'a' })]]) {
			expect((await apply(page, { nameCase: 'keep' })).error).toBeUndefined();
		}
		expect(await totals('upper_case')).toEqual([2, 1]);
	});
});
