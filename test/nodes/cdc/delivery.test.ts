import { until } from '../../fixtures/until';
import { brief, never, numbered, useCdc } from './harness';

const cdc = useCdc();
const { sql, insert } = cdc;

/** As a restore to before the table's first change leaves the capture. */
async function restoreToStart(t) {
	const { log } = (await cdc.admin('status', t)).objects;
	const restore = await cdc.transaction(`DELETE FROM ${log}`);
	await restore.sql(`UPDATE N8N_CDC_CAPTURES SET LAST_BATCH = 0 WHERE SOURCE_TABLE = '${t}'`);
	await restore.sql(`UPDATE N8N_CDC_SUBSCRIPTIONS SET BATCH = 1 WHERE CHECKPOINT_KEY = '${t}'`);
	await restore.commit();
}

describe('checkpoints', () => {
	test('a failed page is retried unchanged while another table goes on', async () => {
		const [a, b] = [await cdc.table(), await cdc.table()];
		let broken = true;
		const onRun = ([event]) => {
			if (broken && event.table === a) throw new Error('Target down');
		};
		const trigger = await cdc.start([a, b], { onRun });
		await insert(a, 1);
		await trigger.waitFor(() => trigger.runs.length > 0);
		await insert(b, 2);
		expect(await trigger.seen('insert 2')).toEqual(['insert 2']);
		expect(await cdc.subscriber(a)).toMatchObject({ pendingChanges: 1 });
		broken = false;
		await trigger.seen('insert 1');
		expect(trigger.runs.at(-1).events).toEqual(trigger.runs[0].events);
	});

	test('a run that never ended is repeated with the same ids, and a finished one is not', async () => {
		const t = await cdc.table();
		let unfinished;
		const onRun = (events) => (events[0].key.ID === 2 ? ((unfinished = events), never) : undefined);
		const first = await cdc.start(t, { onRun });
		await insert(t, 1);
		await first.seen('insert 1');
		await insert(t, 2);
		await until(() => unfinished);
		await first.close();
		await insert(t, 3);

		const second = await cdc.start(t);
		expect(await second.seen('insert 3')).toEqual(['insert 2', 'insert 3']);
		expect(second.events[0]).toEqual(unfinished[0]);
	});

	test('workflows get their own keys by default and share one set of triggers', async () => {
		const t = await cdc.table();
		const start = (workflowId) => cdc.start(t, { workflowId, options: { checkpointKey: '' } });
		const [stuck, paused, live] = await Promise.all([
			cdc.start(t, { onRun: () => never }),
			start('paused'),
			start('live'),
		]);
		await paused.close();
		await insert(t, 1);
		await live.seen('insert 1');
		const resumed = await start('paused');
		await resumed.seen('insert 1');
		expect(resumed.events[0].source).not.toBe(live.events[0].source);
		expect(stuck.events).toEqual([]);
		expect(await cdc.objects(t)).toEqual(['D1', 'I1', 'LOG', 'SEQ', 'U1']);
	});

	test('with a run per change, a restart repeats no run that succeeded', async () => {
		const t = await cdc.table(undefined, numbered(3));
		async function runsBefore(event) {
			let reached = false;
			const onRun = (events) => (reached = brief(events).includes(event)) && never;
			const options = { runPerChange: true };
			const trigger = await cdc.start(t, { runMode: 'fullThenChanges', options, onRun });
			await until(() => reached);
			await trigger.close();
			return trigger.runs.map(({ events }) => brief(events).join());
		}
		expect(await runsBefore('snapshot 3')).toEqual(['copyStart', 'snapshot 1', 'snapshot 2']);
		for (const id of [-1, -2, -3]) await insert(t, id);
		expect(await runsBefore('insert -2')).toEqual(['snapshot 3', 'copyEnd', 'insert -1']);
		expect(await runsBefore('insert -3')).toEqual(['insert -2']);
	});

	test('a change that keeps failing is skipped on request, and no other', async () => {
		const t = await cdc.table();
		const onRun = (events) => {
			if (brief(events).includes('insert 3')) throw new Error('Bad row');
		};
		const trigger = await cdc.start(t, { options: { skipAfterFailures: 1 }, onRun });
		await sql(`INSERT INTO ${t} VALUES (?, ?, ?)`, numbered(5));
		expect(await trigger.seen('insert 5')).toEqual([
			'insert 1',
			'insert 2',
			'insert 4',
			'insert 5',
		]);
		expect(trigger.failures.map(({ context }) => brief(context.events))).toEqual([['insert 3']]);
	});

	test('the small batches of another workflow are read as one page', async () => {
		const t = await cdc.table();
		await (await cdc.start(t)).close();
		const other = await cdc.start(t, { options: { checkpointKey: `${t} too` } });
		for (let id = 1; id <= 6; id++) await insert(t, id).then(() => other.seen(`insert ${id}`));
		const resumed = await cdc.start(t, { options: { pageSize: 4 } });
		await resumed.seen('insert 6');
		expect(resumed.runs.map(({ events }) => events.length)).toEqual([4, 2]);
	});

	test('a database that goes back in time is a gap, and later changes sort after earlier ones', async () => {
		const t = await cdc.table();
		const relay = await cdc.relay();
		const trigger = await cdc.start(t, { credential: relay.credential });
		await insert(t, 1);
		await cdc.caughtUp(t);
		relay.refusing = true;
		relay.cutAll();
		await restoreToStart(t);
		relay.refusing = false;
		await insert(t, 2);
		await trigger.seen('insert 2');
		// The outage is reported too, if a poll falls into it.
		const reports = trigger.failures.map(String).filter((text) => !/connect/i.test(text));
		expect(reports).toEqual([expect.stringMatching(/Gap.*went back/)]);
		expect(trigger.events[1].position > trigger.events[0].position).toBe(true);
	});

	test('a restore while n8n is down is a gap, even when the log has caught up again', async () => {
		const t = await cdc.table();
		const first = await cdc.start(t);
		await insert(t, 1);
		await cdc.caughtUp(t);
		await first.close();
		await restoreToStart(t);
		for (const id of [2, 3, 4, 5]) await insert(t, id).then(() => cdc.admin('purge', t));
		const second = await cdc.start(t, { staticData: first.staticData });
		expect(await second.seen('insert 5')).toEqual(['insert 2', 'insert 3', 'insert 4', 'insert 5']);
		expect(second.failures.map(String)).toEqual([expect.stringMatching(/Gap.*went back/)]);
		expect(second.events[0].position > first.events[0].position).toBe(true);
	});

	test('changes that a copy of n8n has taken are a gap, and a plain restart is none', async () => {
		const t = await cdc.table();
		async function follow(id, staticData?) {
			const trigger = await cdc.start(t, {
				options: { checkpointKey: '' },
				workflowId: t,
				staticData,
			});
			await insert(t, id);
			await trigger.seen(`insert ${id}`);
			await cdc.caughtUp(t);
			await trigger.close();
			return trigger;
		}
		const production = await follow(2, (await follow(1)).staticData);
		expect(production.failures).toEqual([]);
		await follow(3, production.staticData);
		const back = await follow(4, production.staticData);
		expect(back.failures.map(String)).toEqual([expect.stringMatching(/Gap.*another n8n/)]);
	});

	test('a run that ends after a restore does not carry the checkpoint past later changes', async () => {
		const t = await cdc.table();
		const onRun = ([{ key }]) => (key.ID === 3 ? restoreToStart(t) : undefined);
		const trigger = await cdc.start(t, { onRun, options: { pollInterval: 1 } });
		for (const id of [1, 2, 3]) {
			await insert(t, id);
			await trigger.seen(`insert ${id}`);
		}
		await insert(t, 4);
		await trigger.seen('insert 4');
		expect(trigger.failures.map(String)).toEqual([expect.stringMatching(/Gap.*went back/)]);
	});
});

describe('the lease', () => {
	test('passes on when it runs out, and back when its reader has recovered', async () => {
		const t = await cdc.table();
		const relay = await cdc.relay();
		const first = await cdc.start(t, { credential: { ...relay.credential, retries: 0 } });
		await insert(t, 1);
		await first.seen('insert 1');
		await cdc.caughtUp(t);
		const second = await cdc.start(t);
		await second.logged(/Standing by/);

		relay.refusing = true;
		relay.cutAll();
		await first.failure();
		await insert(t, 2);
		expect(second.events).toEqual([]);
		await sql(
			`UPDATE N8N_CDC_LEASES SET RENEWED_AT = ADD_SECONDS(RENEWED_AT, -20) WHERE NAME = '${t}'`,
		);
		await second.seen('insert 2');
		await cdc.caughtUp(t);

		relay.refusing = false;
		await second.close();
		await insert(t, 3);
		expect(await first.seen('insert 3')).toEqual(['insert 1', 'insert 3']);
		expect(brief(second.events)).toEqual(['insert 2']);
	});

	test('keeps a reader that has lost it from moving the checkpoint', async () => {
		const t = await cdc.table();
		const takeLease = `UPDATE N8N_CDC_LEASES SET HOLDER = 'other' WHERE NAME = '${t}'`;
		const trigger = await cdc.start(t, { onRun: () => sql(takeLease) });
		await insert(t, 1);
		await trigger.logged(/Standing by/);
		expect(await cdc.subscriber(t)).toMatchObject({ pendingChanges: 1 });
		expect(trigger.failures).toEqual([]);
	});
});
