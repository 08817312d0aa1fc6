import { DRIVERS } from '../../fixtures/hana';
import { brief, useCdc } from './harness';

const cdc = useCdc();
const { sql, insert, hana } = cdc;
const runMode = 'fullThenChanges';

test.each([
	['RCLNT', undefined],
	['TENANT', { clientColumn: 'tenant' }],
])(
	'the SAP client holds in the column %s, for the copy and the changes',
	async (column, settings) => {
		const rows = (id) => [
			['200', id],
			['100', id],
		];
		const t = await cdc.table(
			`${column} NVARCHAR(3), ID INTEGER, PRIMARY KEY (${column}, ID)`,
			rows(1),
		);
		const trigger = await cdc.start(t, { runMode, settings, credential: { sapClient: '100' } });
		await trigger.seen('copyEnd');
		await sql(`INSERT INTO ${t} VALUES (?, ?)`, rows(2));
		expect(await trigger.seen('insert 100/2')).toEqual([
			'copyStart',
			'snapshot 100/1',
			'copyEnd',
			'insert 100/2',
		]);
	},
);

test.each(DRIVERS)('%s: a copy pages past the empty date in a key', async (driver) => {
	const t = await cdc.table(
		'D DATE, S SECONDDATE, T TIMESTAMP, ID INTEGER, PRIMARY KEY (D, S, T, ID)',
	);
	for (const [id, date] of ['', '', '', '2026-03-01'].entries()) {
		await sql(`INSERT INTO ${t} VALUES ('${date}', '${date}', '${date}', ${id})`);
	}
	const trigger = await cdc.start(t, {
		runMode,
		options: { pageSize: 1 },
		settings: { keyRanges: 2 },
		credential: { driver },
	});
	await trigger.seen('copyEnd');
	expect(trigger.events.flatMap(({ key }) => key?.ID ?? []).sort()).toEqual([0, 1, 2, 3]);
	expect(trigger.failures).toEqual([]);
});

test('a masked column is refused, unless it is left out or may be read', async () => {
	await sql(
		`CREATE COLUMN TABLE STAFF (ID INTEGER PRIMARY KEY, IBAN NVARCHAR(9)) WITH MASK (IBAN USING '****')`,
	);
	await sql(`INSERT INTO STAFF VALUES (1, 'DE01')`);
	const credential = await hana.createUser();
	await sql(`GRANT SELECT, TRIGGER ON STAFF TO ${credential.user}`);
	for (const runMode of ['changesOnly', 'fullEveryRun']) {
		await expect(cdc.start('STAFF', { runMode, credential })).rejects.toThrow(
			/^IBAN .* mask.*GRANT UNMASKED/,
		);
	}
	async function copied(settings) {
		const trigger = await cdc.start('STAFF', { runMode: 'fullEveryRun', credential, settings });
		await trigger.seen('copyEnd');
		return trigger.events[1].after;
	}
	expect(await copied({ columns: 'ID' })).toEqual({ ID: 1 });
	await sql(`GRANT UNMASKED ON STAFF TO ${credential.user}`);
	expect(await copied()).toEqual({ ID: 1, IBAN: 'DE01' });
});

test('HANA down while n8n starts is one failed execution, and the trigger starts when it is back', async () => {
	const t = await cdc.table();
	await (await cdc.start(t)).close();
	const relay = await cdc.relay();
	relay.refusing = true;
	const credential = { ...relay.credential, retries: 0 };
	await expect(cdc.start(t, { credential })).rejects.toThrow();
	const trigger = await cdc.start(t, { credential, activation: 'init' });
	await insert(t, 1);
	const attempts = relay.accepted;
	await trigger.waitFor(() => relay.accepted > attempts);
	relay.refusing = false;
	await trigger.seen('insert 1');
	expect(trigger.failures).toHaveLength(1);
});

test('a changed password takes effect on reconnecting', async () => {
	const t = await cdc.table();
	const relay = await cdc.relay();
	const user = await hana.createUser();
	await sql(`GRANT SELECT, TRIGGER ON ${t} TO ${user.user}`);
	const sapHanaApi = { ...user, ...relay.credential };
	const trigger = await cdc.start(t, { credentials: { sapHanaApi } });
	await hana.admin.sql(
		`ALTER USER ${user.user} PASSWORD "Changed12345" NO FORCE_FIRST_PASSWORD_CHANGE`,
	);
	relay.cutAll();
	await trigger.failure();
	sapHanaApi.password = 'Changed12345';
	await insert(t, 1);
	expect(await trigger.seen('insert 1')).toEqual(['insert 1']);
	expect(trigger.failures).toHaveLength(1);
});

test('Status is unhealthy while runs fail, with no row value there or in the log, and healthy afterwards', async () => {
	const t = await cdc.table();
	let isBroken = true;
	const onRun = ([{ after }]) => {
		if (isBroken) throw new Error(`Cannot store ${after.STATUS}`);
	};
	const trigger = await cdc.start(t, { onRun });
	const statusWhen = (healthy) =>
		trigger.waitFor(async () => {
			const status = await cdc.admin('status', t);
			return status.healthy === healthy && status;
		});
	expect(await statusWhen(true)).toMatchObject({ lastError: null, lastDeliveredAt: null });
	await insert(t, 1, 'PRIVATE');
	const failing = await statusWhen(false);
	expect(failing).toMatchObject({
		valid: true,
		lastError: expect.stringMatching(/^The run for 1 event/),
	});
	expect(JSON.stringify([failing, trigger.logs])).not.toMatch(/PRIVATE/);
	isBroken = false;
	expect((await statusWhen(true)).lastDeliveredAt).toMatch(/Z$/);
	expect(brief(trigger.events)).toEqual(['insert 1']);
	await trigger.close();
	expect((await statusWhen(false)).reason).toMatch(/No reader is running/);
});
