import { fullName } from '../../catalog/table';
import { type Capture, type CaptureSession } from './capture/model';
import { readLogBounds } from './capture/store';
import { InputError } from '../../errors';
import {
	freshStart,
	isLive,
	readSubscriptions,
	type Subscription,
	updateSubscription,
} from './store';

export type ResetTarget = 'now' | 'replay' | 'reload';

/** The subscription with this key or, without a key, the only one: a guess could cost another workflow its changes. */
export async function chooseSubscription(
	db: CaptureSession,
	capture: Capture,
	key: string,
): Promise<Subscription> {
	const live = (await readSubscriptions(db, { captureId: capture.id })).filter(isLive);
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
	const options = { copy: target === 'reload', after: subscription.generation };
	const start = await freshStart(db, capture, options);
	if (target === 'replay') {
		start.batch = ((await readLogBounds(db, capture.id))?.purgedThrough ?? 0) + 1;
	}
	await updateSubscription(db, subscription, { ...start, fingerprint: null, overruns: 0 });
}
