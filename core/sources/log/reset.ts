import { fullName } from '../../catalog/table';
import { InputError } from '../../errors';
import { readLogBounds } from './bounds';
import type { Capture, CaptureSession } from './capture/model';
import {
	beginning,
	headOf,
	liveSubscriptions,
	type Subscription,
	updateSubscription,
} from './subscriptions';

export type ResetTarget = 'now' | 'replay' | 'reload';

/** The subscription with this key or, without a key, the only one: a guess could cost another workflow its changes. */
export async function chooseSubscription(
	db: CaptureSession,
	capture: Capture,
	key: string,
): Promise<Subscription> {
	const live = await liveSubscriptions(db, { captureId: capture.id });
	const chosen = key === '' ? live : live.filter((subscription) => subscription.key === key);
	if (chosen.length === 1) return chosen[0];
	const name = fullName(capture.tableName);
	if (live.length === 0) throw new InputError(`${name} has no subscribers`);
	const known = live.map((one) => `"${one.key}" (${one.workflowName})`).join(', ');
	throw new InputError(
		key === '' ? `${name} has several subscribers` : `"${key}" is not subscribed to ${name}`,
		`Set Checkpoint Key to one of ${known}.`,
	);
}

/** Begins a new generation. A running reader finds its checkpoint taken over at its next poll. */
export async function reset(
	db: CaptureSession,
	capture: Capture,
	subscription: Subscription,
	target: ResetTarget,
): Promise<void> {
	if (capture.state === 'installing' || capture.state === 'removing') {
		throw new InputError(
			`The capture of ${fullName(capture.tableName)} is ${capture.state}, so its subscribers cannot be reset yet`,
			'Status shows what it lacks. Install finishes an installation or a repair.',
		);
	}
	const cursor = await headOf(db, capture);
	if (target === 'replay')
		cursor.batch = ((await readLogBounds(db, capture.id))?.purgedThrough ?? 0) + 1;
	await updateSubscription(db, subscription, {
		checkpoint: beginning(cursor, target === 'reload', subscription),
	});
}
