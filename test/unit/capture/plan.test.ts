import fc from 'fast-check';

import { captureId } from '../../../core/sources/log/capture/names';
import { assess } from '../../../core/sources/log/capture/survey';
import { Catalog, MISHAPS } from './catalog';

const named = (verb, shape) => [...'DUI'].map((event) => `${verb} TRIGGER ${event}${shape}`);
const counts = ({ actual: { stored } }) => ({ shape: stored.shape, gaps: stored.gaps });

/** Runs `action` from `prepare()` once for each statement, crashing there, and then to the end. */
function afterEachCrash(prepare, action, verify, choices = {}) {
	const { length } = prepare().converge(action, choices);
	expect(length).toBeGreaterThan(0);
	for (let limit = 0; limit <= length; limit++) {
		const catalog = prepare();
		catalog.converge(action, { ...choices, limit });
		catalog.converge(action, choices);
		verify(catalog);
	}
}

function expectWorking(catalog) {
	const { stored, triggers } = catalog.actual;
	expect(stored.state).toBe('active');
	expect(triggers.map(({ valid, onTable }) => valid && onTable)).toEqual([true, true, true]);
	expect(catalog.logged).toBe('DIU');
	expect(catalog.actual).toMatchObject({ hasIndex: true, hasSequence: true });
}

const after = (mishap) => () => {
	const catalog = Catalog.installed();
	MISHAPS[mishap](catalog);
	return catalog;
};

test('an installation is written down first, and its triggers come last', () => {
	const catalog = new Catalog();
	expect(catalog.converge('keep')).toEqual([]);
	expect(catalog.converge('install')).toEqual([
		...['installing', 'CREATE SEQUENCE', 'CREATE COLUMN TABLE', 'CREATE INDEX'],
		...named('CREATE', 1),
		// The second notes the triggers' ids.
		...['active', 'active'],
	]);
	expect(catalog.converge('install')).toEqual([]);
});

test('new triggers exist before the old ones go', () => {
	expect(after('addColumn')().converge('keep')).toEqual([
		...['installing', 'ALTER TABLE', ...named('CREATE', 2), ...named('DROP', 1)],
		...['active', 'active'],
	]);
});

test('the log and the sequence go after the triggers, and the state last', () => {
	expect(Catalog.installed().converge('remove')).toEqual([
		...['removing', ...named('DROP', 1), 'DROP TABLE', 'DROP SEQUENCE'],
		...['release subscriptions', 'forget'],
	]);
});

test('only a resume brings a suspended capture back', () => {
	const catalog = Catalog.installed();
	expect(catalog.converge('suspend')).toEqual(['suspended', ...named('DROP', 1)]);
	MISHAPS.addColumn(catalog);
	expect([...catalog.converge('keep'), ...catalog.converge('install')]).toEqual([]);
	catalog.converge('resume');
	expectWorking(catalog);
	expect(counts(catalog)).toEqual({ shape: 2, gaps: 1 });
});

test('a retyped column gets new log columns, and a widened one keeps its own', () => {
	const slots = (mishap) => {
		const catalog = after(mishap)();
		catalog.converge('keep');
		return catalog.actual.stored.definition.shapes[1].columns.map(({ slot }) => slot);
	};
	expect(slots('widenColumn')).toEqual([1, 2, 3]);
	expect(slots('retypeColumn')).toEqual([1, 2, 4]);
	expect(slots('dropColumn')).toEqual([1, 3]);
});

test('a script for objects that have lost their state removes them and installs anew', () => {
	const { actual } = Catalog.installed();
	const { steps } = assess('CDC', { ...actual, stored: undefined }, { action: 'install' });
	expect(steps.map(({ sql }) => sql.split(' ')[0]).join(' ')).toBe(
		`${'DROP '.repeat(5)}INSERT ${'CREATE '.repeat(6)}UPDATE`,
	);
});

test('names stay short, plain and distinct whatever the table is called', () => {
	const names = ['/BIC/A', '_BIC_A', '/bic/a', '注文', 'Ü'.repeat(127), 'X'.repeat(127)];
	const ids = names.map((name) => captureId({ schema: 'APP', name }));
	expect(new Set(ids).size).toBe(names.length);
	for (const id of ids) expect(id).toMatch(/^\w{1,53}$/);
	// Installed captures are found by this name, so it can never change.
	expect(captureId({ schema: 'APP', name: 'ORDERS' })).toBe('ORDERS_06A05DA66790');
});

describe('after a crash at any step', () => {
	test('an installation is finished without a gap', () => {
		afterEachCrash(
			() => new Catalog(),
			'install',
			(catalog) => {
				expectWorking(catalog);
				expect(counts(catalog)).toEqual({ shape: 1, gaps: 0 });
			},
		);
	});

	test.each([
		['addColumn', 2, 0],
		['dropColumn', 2, 0],
		['widenColumn', 2, 0],
		['retypeColumn', 2, 1],
		['invalidate', 2, 0],
		['dropSequence', 2, 0],
		['dropLog', 2, 1],
		['disable', 1, 1],
		['dropTrigger', 1, 1],
		['replaceTrigger', 2, 1],
		['truncate', 1, 1],
		['readdColumn', 1, 1],
		['recreateTable', 1, 1],
		['swapTable', 1, 1],
	])('the repair of %s counts it once: shape %i, %i gaps', (mishap, shape, gaps) => {
		afterEachCrash(after(mishap), 'keep', (catalog) => {
			expectWorking(catalog);
			expect(counts(catalog)).toEqual({ shape, gaps });
		});
	});

	test('a removal leaves nothing, and no trigger ever lacks its log or sequence', () => {
		const prepare = () => {
			const catalog = Catalog.installed();
			const { actual } = catalog;
			catalog.check = () => {
				const isWhole = actual.hasSequence && actual.logColumns.length > 0;
				expect(isWhole || actual.triggers.length === 0).toBe(true);
			};
			return catalog;
		};
		afterEachCrash(prepare, 'remove', ({ actual }) => expect(actual).toEqual(new Catalog().actual));
	});

	test('a new sequence cache is not forgotten', () => {
		const verify = ({ cache }) => expect(cache).toBe(50);
		afterEachCrash(Catalog.installed, 'install', verify, { sequenceCache: 50, excluded: ['NOTE'] });
	});
});

test('any run of mishaps, operations and crashes ends well, and unlogged time is always a gap', () => {
	const move = fc.oneof(
		fc.record({ mishap: fc.constantFrom(...Object.keys(MISHAPS)) }),
		fc.record({
			action: fc.constantFrom('keep', 'keep', 'install', 'suspend', 'resume'),
			limit: fc.nat(12),
		}),
	);
	const property = fc.property(fc.array(move, { maxLength: 12 }), (moves) => {
		const catalog = Catalog.installed();
		// What a subscriber knows: it looks at the counts whenever the capture is active.
		let [known, missed] = [0, false];
		let { revision } = catalog.actual.stored;
		catalog.check = () => {
			const { stored } = catalog.actual;
			if (stored.state === 'active' && stored.revision > revision) {
				expect(catalog.logged).toBe('DIU');
				if (missed) expect(stored.gaps).toBeGreaterThan(known);
				[known, missed] = [stored.gaps, false];
			}
			({ revision } = stored);
			missed ||= catalog.logged !== 'DIU';
		};
		for (const { mishap, action, limit } of moves) {
			if (mishap) MISHAPS[mishap](catalog);
			else catalog.converge(action, { limit });
			catalog.check();
		}
		catalog.converge('resume');
		expectWorking(catalog);
		expect(missed).toBe(false);
	});
	fc.assert(property, { seed: 6, numRuns: 150 });
});
