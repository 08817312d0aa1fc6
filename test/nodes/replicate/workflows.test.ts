/** Workflows that keep changes from Replicate, behind the real trigger. */
import { registerNodeType } from '../../fixtures/engine';
import { brief, numbered, ORDERS, useCdc } from '../cdc/harness';
import { useRig } from './rig';

const cdc = useCdc();
const rig = useRig(cdc.hana, 'postgres');

registerNodeType('test.dropsDeletes', {
	description: {
		name: 'dropsDeletes',
		version: 1,
		group: [],
		inputs: ['main'],
		outputs: ['main'],
		properties: [],
	},
	async execute() {
		return [this.getInputData().filter(({ json }) => json.op !== 'delete')];
	},
});

/** After an error in its last node, a run fails whatever On Error says. */
const NEXT = { type: 'n8n-nodes-base.noOp' };

async function mirror(then, more?) {
	const name = await cdc.table(ORDERS, numbered(3));
	const active = await cdc.start(name, { runMode: 'fullThenChanges', then, ...more });
	await active.seen('copyEnd');
	const ids = async () => (await rig.rows(name, 'ID').catch(() => [])).join();
	return Object.assign(active, {
		name,
		holds: (wanted) => active.waitFor(async () => (await ids()) === wanted),
	});
}

test.each([undefined, 'continueRegularOutput'])(
	'a dropped target table is copied again (On Error: %s)',
	async (onError) => {
		const active = await mirror([rig.node({}, { onError }), NEXT]);
		await rig.sql(`DROP TABLE ${active.name}`);
		await cdc.insert(active.name, 4);
		await active.holds('1,2,3,4');
	},
);

test('with Changes Only, a request for a copy stops the table and says why', async () => {
	const name = await cdc.table();
	const active = await cdc.start(name, { then: [rig.node()] });
	await cdc.insert(name, 1);
	await active.seen('insert 1');
	await rig.sql(`DROP TABLE ${name}`);
	await cdc.insert(name, 2);
	expect((await active.failure()).message).toMatch(
		/needs a new full copy.*Changes Only.*is stopped/,
	);
	expect(await cdc.subscriber(name)).toMatchObject({ state: 'stopped', healthy: false });
});

test.each(['continueRegularOutput', 'continueErrorOutput'])(
	'under %s, a refused page is reported and comes again',
	async (onError) => {
		const active = await mirror([rig.node({}, { onError }), NEXT]);
		await rig.sql(`ALTER TABLE ${active.name} ADD CONSTRAINT small CHECK (id < 4)`);
		await cdc.insert(active.name, 4);
		expect((await active.failure()).message).toMatch(/failed at "sapHanaReplicate"/);
		await rig.sql(`ALTER TABLE ${active.name} DROP CONSTRAINT small`);
		await active.holds('1,2,3,4');
	},
);

test.each([
	['the whole page', (name) => `DELETE FROM ${name} WHERE ID = 1`],
	[
		'its end',
		(name) => `DO BEGIN UPDATE ${name} SET QTY = 9; DELETE FROM ${name} WHERE ID = 1; END`,
	],
])('a node that drops %s fails the run, and the change waits', async (_, change) => {
	const active = await mirror([{ type: 'test.dropsDeletes' }, rig.node()]);
	await cdc.sql(change(active.name));
	expect((await active.failure()).message).toMatch(/did not reach it/);
	await active.close();
	await cdc.start(active.name, { runMode: 'fullThenChanges', then: [rig.node()] });
	await active.holds('2,3');
});

test('Check Interval mends an edited replica, and Status keeps the verdict', async () => {
	const options = { checkInterval: 0.5 };
	const active = await mirror([rig.node({}, { source: {} })], { options });
	await rig.sql(`DELETE FROM ${active.name} WHERE id = 2`);
	await active.holds('1,2,3');
	await active.waitFor(async () => (await cdc.subscriber(active.name)).lastCheck?.equal);
	expect(brief(active.events).filter((op) => op === 'copyStart')).toHaveLength(1);
});

test('a workflow without Replicate gets no check event', async () => {
	const active = await mirror([], { options: { checkInterval: 0.001 } });
	await cdc.insert(active.name, 4);
	expect((await active.seen('insert 4')).slice(-2)).toEqual(['copyEnd', 'insert 4']);
});
