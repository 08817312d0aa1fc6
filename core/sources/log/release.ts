import { jobRemovalSql } from './capture/job';
import type { Capture } from './capture/model';
import { exclusively, type Operator } from './capture/reconcile';
import { ddlScript } from './capture/script';
import { sqlOf, survey } from './capture/survey';
import {
	deleteSubscription,
	liveSubscriptions,
	type Subscription,
	updateSubscription,
} from './subscriptions';

export interface Release {
	key: string;
	/** Kept for the workflow to hear if it comes back. Without one, nothing of the subscription stays. */
	reason?: string;
	/** Asked again once nobody else can change the subscribers. */
	when?(subscription: Subscription): boolean;
}

export interface Released {
	captureRemoved: boolean;
	/** When it was the last subscription and the objects are a DBA's to drop. */
	removalSql?: string;
}

/** Ends a subscription, and with the last one the capture. Undefined when there was none to end. */
export async function release(
	operator: Operator,
	{ id, tableName }: Pick<Capture, 'id' | 'tableName'>,
	{ key, reason, when = () => true }: Release,
): Promise<Released | undefined> {
	return await exclusively(operator, tableName, async (converge) => {
		const live = await liveSubscriptions(operator, { captureId: id });
		const own = live.find((subscription) => subscription.key === key);
		if (!own || !when(own)) return undefined;
		const isLast = live.length === 1;
		const captureRemoved = isLast && own.mayDrop && operator.runsDdl;
		try {
			// First, so that no crash leaves triggers without a subscriber and unmarked for removal.
			if (captureRemoved) await converge({ action: 'remove' });
		} finally {
			if (reason === undefined) await deleteSubscription(operator, own);
			else await updateSubscription(operator, own, { releasedFor: reason });
		}
		// The others lose nothing by a log that stays too wide, and their next repair narrows it.
		if (!isLast) await converge({ action: 'keep', logging: {} }).catch(() => undefined);
		if (captureRemoved || !isLast) return { captureRemoved };
		const removal = await survey(operator, tableName, { action: 'remove' });
		const job = await jobRemovalSql(operator, [id]);
		return { captureRemoved, removalSql: ddlScript([...sqlOf(removal), ...job]) };
	});
}
