import type { ChangeEvent } from '../../pipeline/event';
import { generationOf } from '../../pipeline/position';
import { Failure } from '../../errors';
import { quote } from '../../sql/identifier';
import type { CopiedKeys } from './copy';
import { tableSql } from './ddl';
import { isOwnTable, type Layout } from './layout';
import type { LedgerEntry } from './ledger';
import { deletedAtOf } from './rows';
import { isAt } from '../stream';
import { noLosses, type Target } from './target';

/** What becomes of the rows that a full copy did not bring. */
export type AfterCopy = 'auto' | 'remove' | 'keep';

interface Swept {
	deleted: number;
	warning?: string;
}

interface EndedCopy {
	target: Target;
	layout: Layout;
	ledger: LedgerEntry;
	copies: CopiedKeys;
	/** The ledger's position before `end`. */
	applied: string | undefined;
	end: ChangeEvent;
}

/** The conditions for a row not brought, or nothing when it is not known what the copy brought. */
async function notBrought(copy: EndedCopy): Promise<string[] | undefined> {
	const generation = generationOf(copy.end.position);
	if (isAt(copy.applied, generation, 'copyStart')) return [];
	if (!isAt(copy.applied, generation, 'snapshot')) return undefined;
	const copied = await copy.copies.find(generation);
	return copied && [copy.copies.absentSql(copy.layout.table, copied)];
}

async function deleteWhere(
	{ target, layout, end }: EndedCopy,
	conditions: string[],
): Promise<number> {
	const table = tableSql(target, layout.table.name);
	const where = (all: string[]) => (all.length > 0 ? ` WHERE ${all.join(' AND ')}` : '');
	if (!layout.deletedAt) return await target.execute(`DELETE FROM ${table}${where(conditions)}`);
	const mark = quote(layout.deletedAt.name);
	const { encode } = target.dialect.codec(layout.deletedAt, false, noLosses());
	return await target.execute(
		`UPDATE ${table} SET ${mark} = ${target.dialect.parameter(1)}${where([`${mark} IS NULL`, ...conditions])}`,
		[encode(deletedAtOf(end))],
	);
}

const kept = (reason: string): Swept => ({
	deleted: 0,
	warning: `Rows that the copy did not bring were kept, because ${reason}`,
});

/** Removes or marks the rows that a copy did not bring, as far as the policy asks for it. */
export async function sweep(copy: EndedCopy, policy: AfterCopy): Promise<Swept> {
	const { target, layout, ledger } = copy;
	const isAuto = policy === 'auto';
	if (policy === 'keep' || (isAuto && !(await isOwnTable(target, layout.table)))) {
		return { deleted: 0 };
	}
	if (isAuto && (await ledger.isShared())) {
		return kept(
			'another source has written this table too. Set Rows That a Full Copy Did Not Bring to Keep if it still does, and otherwise to Remove.',
		);
	}
	const conditions = await notBrought(copy);
	if (!conditions) {
		return kept('this node has not seen all of the copy. Reload the table to remove them.');
	}
	const deleted = await deleteWhere(copy, conditions);
	// A new source has a ledger row of its own, so the lock on ours did not keep its rows out.
	if (isAuto && deleted > 0 && (await ledger.isShared())) {
		throw new Failure(`A second source began to write ${layout.table.name} as the copy ended`, {
			temporary: true,
		});
	}
	return { deleted };
}
