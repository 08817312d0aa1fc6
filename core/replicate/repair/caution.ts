import type { Subject } from '../compare/pair';
import { locate, type Layout } from '../sql/layout';
import { openLedger, readEntries } from '../sql/ledger';
import { standingOf } from '../sql/sharing';
import { isUnclear, ownsRows } from '../sql/sweep';
import type { SqlTarget } from '../sql/target';

/** A reason to think that the target is not meant to equal what Repair would read. */
export async function whyNothingIsMended(
	{ schema, mapping, altered, entry, isOtherSystem }: Subject,
	target: SqlTarget,
): Promise<string | undefined> {
	if (isOtherSystem) {
		return "another system's rows could overwrite the replica. Choose the trigger's credential, or one with its host, port and database.";
	}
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
	{ entry, afterCopy }: Subject,
	target: SqlTarget,
	layout: Layout,
): Promise<string | undefined> {
	const removes = afterCopy === 'remove' || (await ownsRows(target, layout.table, entry?.adopted));
	if (afterCopy === 'keep' || !removes) {
		return 'set Rows That a Full Copy Did Not Bring to Remove to have them removed.';
	}
	if (!entry) return undefined;
	const standing = standingOf(entry, await readEntries(target, entry.targetTable));
	return isUnclear(standing)
		? 'they may be those of another source that writes this table.'
		: undefined;
}
