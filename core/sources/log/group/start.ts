import type { TriggerSettings } from '../../table/settings';
import type { FollowedTable } from '../activation';
import type { CaptureSession } from '../capture/model';
import { captureId, logTable } from '../capture/names';
import { stampBacklog } from '../capture/stamp';
import { liveSubscriptions, updateSubscription } from '../subscriptions';
import { after, beyond, joined, upTo } from './conditions';
import { transactionsIn } from './plan';

/**
 * New tables are subscribed one after another, so a transaction of that time may show in only some
 * of their logs. This has the group start at one moment, and pass over all that had committed by then.
 */
export async function startTogether(
	db: CaptureSession,
	{ deliver, runMode, subscription: key }: TriggerSettings,
	tables: FollowedTable[],
): Promise<void> {
	const isNew = tables.length > 1 && tables.every((table) => 'newDigest' in table);
	if (!isNew || deliver === 'rows' || runMode !== 'changesOnly') return;
	const ids = tables.map(({ tableName }) => captureId(tableName));
	const own = (await liveSubscriptions(db, { key })).filter((one) => ids.includes(one.captureId));
	const logs = own.map((one) => ({ table: logTable(db.schema, one.captureId) }));
	const waiting = own.map(({ checkpoint }) => beyond(checkpoint.cursor));
	const passed = new Set(await transactionsIn(db.session, logs, waiting));
	if (passed.size === 0) return;
	for (const [at, subscription] of own.entries()) {
		const { captureId: id, checkpoint } = subscription;
		const mark = { batch: (await stampBacklog(db, id)) + 1, seq: 0 };
		const stretch = joined('AND', after(checkpoint.cursor), upTo(mark));
		const begun = await transactionsIn(db.session, [logs[at]], [stretch]);
		const group = { of: '', mark, open: begun.filter((id) => !passed.has(id)) };
		await updateSubscription(db, subscription, { checkpoint: { ...checkpoint, group } });
	}
}
