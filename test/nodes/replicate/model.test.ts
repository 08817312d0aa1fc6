import { closeAllPools } from '../../../core/driver/database';
import { useHana } from '../../fixtures/hana';
import { playModel } from './model';

const hana = useHana();
afterAll(closeAllPools);

test.each([
	[1, false],
	[2, true],
])(
	'seed %i: after writers, DDL, TRUNCATE, damage, cuts and restarts the replica is equal (checks: %s)',
	async (seed, checks) => {
		const { source, target, counts, failures } = await playModel(hana, { seed, rounds: 1, checks });
		expect({ rows: target, stopped: failures.filter((text) => /stopped/.test(text)) }).toEqual({
			rows: source,
			stopped: [],
		});
		expect(counts.copies).toBeGreaterThan(3);
	},
	300_000,
);
