/** Every check fails on a system that does the opposite of what it assumes. */
import { runCheck } from '../../../core/checks/check';
import { describeError } from '../../../core/checks/hana/lab';
import { SCRATCH_CHECKS } from '../../../core/checks/hana/run';
import { systemChecks } from '../../../core/checks/hana/system';
import { closeAllPools } from '../../../core/driver/database';
import { Scratch } from '../../../core/sources/log/capture/scratch';
import { useHana } from '../../fixtures/hana';
import { databaseFor } from '../driver/database';
import { CONTRARY, rewriting } from './contrary';

const hana = useHana();
beforeAll(() => hana.admin.sql(`GRANT CATALOG READ TO ${hana.credential.user}`));
afterAll(closeAllPools);

async function run(name, check, rewrites) {
	const database = databaseFor(hana.credential, 'checks');
	const opened = [];
	const connect = async (options?) => {
		opened.push(await database.openSession({ lockWaitMs: 5000, ...options }));
		return rewriting(opened.at(-1), rewrites);
	};
	const scratch = await Scratch.open({ session: await connect(), schema: hana.schema });
	try {
		return await runCheck(name, check, { ...scratch, scratch, connect }, describeError);
	} finally {
		await scratch.clear(opened[0]);
		for (const session of opened) await session.close();
	}
}

test.each(Object.keys(SCRATCH_CHECKS))('%s fails where the opposite holds', async (name) => {
	const [seen, ...rewrites] = CONTRARY[name];
	const check = SCRATCH_CHECKS[name];
	const finding = await run(name, check, rewrites);
	expect(finding).toMatchObject({ result: 'fail', seen, consequence: check.otherwise });
});

test.each([
	['1.00.122.33', 'fail', 'unknown'],
	['4.00.000.00', 'pass', 'SAP HANA Cloud'],
])('version %s is a %s', async (version, result, edition) => {
	const finding = await run('version', systemChecks.version, [['VERSION', `'${version}'`]]);
	expect(finding).toMatchObject({ result, seen: { version, edition } });
});
