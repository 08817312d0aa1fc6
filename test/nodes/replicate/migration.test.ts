import { readFileSync } from 'node:fs';
import { join } from 'node:path';

import { position } from '../../../core/pipeline/position';
import { columnsOf, eventsOf } from '../../fixtures/changeEvents';
import { useHana } from '../../fixtures/hana';
import { COLUMNS, COPY_NEEDED, row, UNDECIDED, useRig } from './rig';

const hana = useHana();

describe.each(['postgres', 'hana'])('a ledger of format 1 on %s', (kind) => {
	const rig = useRig(hana, kind);
	const events = (table) => eventsOf('ERP', table, { columns: columnsOf(COLUMNS) });
	const at = (event, place, previous = null) => ({ ...event, position: place, previous });

	beforeAll(async () => {
		const dump = readFileSync(join(__dirname, 'format1', `${kind}.sql`), 'utf8');
		for (const statement of dump.split(';\n').slice(0, -1)) await rig.sql(statement);
	});

	test('carries on with changes, skips what it had applied, and then sees holes', async () => {
		const t = events('FOLLOWED');
		const [old, next, lost, later] = [3, 5, 6, 7].map((n) => position(2, 'changes', n));
		const page = [at(t.insert(row(3, 'again')), old), at(t.insert(row(4)), next, old)];
		expect(await rig.apply(page)).toMatchObject({ skipped: 1, upserted: 1, columnsAdded: [] });
		expect((await rig.rows('FOLLOWED', 'ID, NAME')).join(' ')).toBe('1,n1 3,n3 4,n4');
		expect(await rig.refuse([at(t.insert(row(5)), later, lost)])).toMatch(COPY_NEEDED);
	});

	test('does not know whose rows a table holds that it did not create', async () => {
		const t = events('FOLLOWED');
		await rig.sql("COMMENT ON TABLE FOLLOWED IS 'Ours'");
		t.reset();
		const copy = t.copy([row(1)]).flat();
		expect(await rig.refuse(copy)).toMatch(UNDECIDED);
		await rig.apply(copy, { options: { afterCopy: 'remove' } });
		expect(await rig.rows('FOLLOWED', 'ID')).toEqual([[1]]);
	});

	test('ends a half-done copy, and removes only the row that neither half brought', async () => {
		const t = events('COPYING');
		const [done, resumed, next] = [
			[0, 4],
			[1, 6],
			[1, 7],
		].map((counters) => position(3, 'snapshot', ...counters));
		await rig.apply([at(t.snapshot(row(3)), resumed)]);
		await rig.apply([at(t.snapshot(row(4)), next, resumed)]);
		const end = { ...at(t.copyEnd(), position(3, 'copyEnd')), partitionEnds: [done, next] };
		expect(await rig.apply([end])).toMatchObject({ deletedAfterCopy: 1, warnings: [] });
		expect((await rig.rows('COPYING', 'ID, NAME')).join(' ')).toBe('1,n1 2,n2 3,n3 4,n4');
		expect((await rig.tables()).filter((name) => name.includes('_COPY_'))).toEqual([]);
	});
});
