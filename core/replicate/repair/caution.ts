import type { Subject } from '../compare/pair';
import { locate, type Layout } from '../sql/layout';
import { openLedger, readEntries } from '../sql/ledger';
import { standingOf } from '../sql/sharing';
import { removesRows } from '../sql/sweep';
import type { SqlTarget } from '../sql/target';

/** A reason to think that the target is not meant to equal what Repair would read. */
export async function whyNothingIsMended(
	{ schema, mapping, altered, entry }: Subject,
	target: SqlTarget,
): Promise<string | undefined> {
	if (altered) return 'nodes between the trigger and Replicate may change or choose rows.';
	if (!entry) {
		await openLedger(target);
		const { name } = await locate(target, mapping, schema.name);
		const isTaken = (await readEntries(target, name)).some(({ writes }) => writes);
		return isTaken ? 'another source or subscription writes this table.' : undefined;
	}
	if (!entry.schema)
		return "the trigger's selection is not known until its next change is applied.";
	if (entry.schema.origin?.condition !== schema.origin?.condition) {
		return "the rows were chosen by another filter or client than the trigger's.";
	}
	return undefined;
}

/** Repair removes no row that the end of a full copy would keep. */
export async function whyExtraRowsStay(
	{ schema, entry, afterCopy }: Subject,
	target: SqlTarget,
	layout: Layout,
): Promise<string | undefined> {
	if (!(await removesRows(target, layout, schema, afterCopy))) {
		return 'set Rows That a Full Copy Did Not Bring to Remove to have them removed.';
	}
	if (!entry) return undefined;
	const { owner, sharers } = standingOf(entry, await readEntries(target, entry.targetTable));
	const isUnclear = sharers.some((sharer) => sharer.owner === owner);
	return isUnclear ? 'they may be those of another source that writes this table.' : undefined;
}
