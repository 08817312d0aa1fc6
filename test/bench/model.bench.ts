/** The long form of the model test. */
import { isDeepStrictEqual } from 'node:util';

import { openHana } from '../fixtures/hana';
import { playModel } from '../nodes/replicate/model';
import type { Figure } from './measure';

const SEEDS = Number(process.env.MODEL_SEEDS ?? 6);
const ROUNDS = 3;

export default async (): Promise<Figure[]> => {
	const hana = await openHana();
	const [totals, unequal] = [{}, []];
	for (let seed = 101; seed <= 100 + SEEDS; seed++) {
		const { source, target, counts, failures } = await playModel(hana, {
			seed,
			rounds: ROUNDS,
			checks: seed % 2 === 0,
		});
		if (!isDeepStrictEqual(source, target))
			unequal.push(`; seed ${seed} differs, after ${JSON.stringify(failures)}`);
		for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
	}
	await hana.close();
	const detail =
		Object.entries(totals)
			.map(([name, count]) => `${count} ${name}`)
			.join(', ') + unequal.join('');
	return [
		{
			name: `Seeds of ${SEEDS} whose replica differed from its source`,
			value: unequal.length,
			atMost: 0,
			detail,
		},
	];
};
