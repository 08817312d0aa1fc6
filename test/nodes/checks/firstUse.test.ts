import { closeAllPools } from '../../../core/driver/database';
import { createControlTables } from '../../../core/sources/log/capture/control';
import { ESSENTIALS } from '../../../core/sources/log/capture/rehearsal';
import { useHana } from '../../fixtures/hana';
import { databaseFor } from '../driver/database';
import { CONTRARY, rewriting } from './contrary';

const hana = useHana();
afterAll(closeAllPools);

const use = (as, rewrites, options?) =>
	databaseFor(as).withSession((session) =>
		createControlTables({ session: rewriting(session, rewrites), schema: as.schema }, options),
	);
const tablesOf = async ({ schema }) =>
	(await hana.admin.sql('SELECT TABLE_NAME FROM SYS.TABLES WHERE SCHEMA_NAME = ?', [schema]))
		.length;
const contrary = (name) => CONTRARY[name].slice(1);

test.each(Object.entries(ESSENTIALS))('is refused without %s', async (name, { assumption }) => {
	await expect(use(hana.credential, contrary(name))).rejects.toThrow(assumption);
	expect(await tablesOf(hana)).toBe(0);
});

test('passes on a sound system, and is not repeated', async () => {
	const as = await hana.createUser();
	await use(as, []);
	await use(as, contrary('rowTriggers'));
	expect(await tablesOf(as)).toBe(4);
});

test('does not stand in the way of a removal, or refuse over an error that HANA reports', async () => {
	const [remover, refused] = [await hana.createUser(), await hana.createUser()];
	await use(remover, contrary('rowTriggers'), { toRemove: true });
	await use(refused, [['CREATE TRIGGER', 'CREATE UNKNOWN']]);
	expect([await tablesOf(remover), await tablesOf(refused)]).toEqual([4, 4]);
});
