import { runNode } from '../../fixtures/engine';
import { metadataOf, ORDER_COLUMNS, SERVICE, SET } from '../../fixtures/odp/metadata';
import { order } from '../../fixtures/odp/provider';
import { sapError, startOdp } from '../../fixtures/odp/server';

let sap;
beforeEach(async () => {
	sap = await startOdp();
	sap.put(...[1, 2, 3, 4, 5].map((id) => order(id, { PLANT: 'P4711' })));
	sap.subscribe();
});
afterEach(() => sap.close());

const named = (value) => ({ __rl: true, mode: 'name', value });
async function check() {
	const { items, error } = await runNode({
		type: 'sapOdpAdmin',
		parameters: { operation: 'check', service: named(SERVICE), entitySet: named(SET) },
		credentials: { sapOdpApi: sap.credential },
	});
	if (error) throw error;
	return items;
}
const having = (items, result) =>
	items.filter((one) => one.result === result).map((one) => one.check);
const page = (results) => ({ body: { d: { results } } });
const onRows = (answer) =>
	(sap.intercept = (request) => (request.member === SET ? answer(request) : undefined));

test('a sound service passes, and its pending delta stays unread', async () => {
	sap.put(order(6));
	const before = structuredClone(sap.subscription);
	const items = await check();
	expect(having(items, 'pass')).toEqual(Object.keys(CONTRARY));
	expect(sap.subscription).toEqual(before);
	expect([sap.deltaReads(), sap.requests.filter(({ tracked }) => tracked)]).toEqual([[], []]);
	expect(JSON.stringify(items)).not.toMatch(/P4711|EXTRACT|127\.0\.0\.1|ZORDERS|D2026/);
});

/** For each check, a service that does the opposite. */
const CONTRARY = {
	deltas: () => (sap.metadata = metadataOf({ deltas: false })),
	businessKey: () => (sap.metadata = metadataOf({ key: Object.keys(ORDER_COLUMNS) })),
	subscriptionFunctions: () =>
		(sap.metadata = metadataOf().replace(/<FunctionImport Name="Terminate[^>]*>/, '')),
	deltaTokens: () => sap.expire(),
	plainRead: () => onRows(() => void sap.subscribe()),
	pageSize: () => onRows(({ headers }) => void delete headers.prefer),
	repeatedPage() {
		let asked = 0;
		onRows(({ query }) => (query.has('$skiptoken') && ++asked > 1 ? page([order(5)]) : undefined));
	},
	chosenColumns: () => onRows(({ query }) => query.delete('$select')),
	readableValues: () => sap.put(order(1, { AMOUNT: '1.234,50' })),
	utcTimestamps: () => sap.put(order(1, { DUE: '/Date(1772326800000+0060)/' })),
};

test.each(Object.keys(CONTRARY))('%s fails, alone, where the opposite holds', async (name) => {
	CONTRARY[name]();
	const items = await check();
	expect(having(items, 'fail')).toEqual([name]);
	expect(items.find((one) => one.check === name).consequence).toBeTruthy();
});

test("a missing authorization skips, and a refusal is reported without SAP's text", async () => {
	onRows(() => sapError(403, 'NO_AUTH', 'EXTRACT may not'));
	expect((await check()).at(-1)).toMatchObject({
		result: 'skipped',
		grant: expect.stringContaining('S_SERVICE'),
	});
	onRows(() => sapError(400, 'BAD', 'EXTRACT asked wrongly'));
	const items = await check();
	expect(items.at(-1)).toMatchObject({ result: 'fail', seen: 'HTTP 400' });
	expect(JSON.stringify(items)).not.toContain('EXTRACT');
});
