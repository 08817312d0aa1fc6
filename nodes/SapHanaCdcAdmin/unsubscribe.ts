import type { IDataObject } from 'n8n-workflow';

import type { Capture } from '../../core/sources/log/capture/model';
import { InputError } from '../../core/errors';
import { release } from '../../core/sources/log/release';
import { chooseSubscription } from '../../core/sources/log/reset';
import { liveSubscriptions } from '../../core/sources/log/subscriptions';
import { about, allCaptures, eachCapture, type AdminOperation, requireTables } from './request';

const REASON = 'an administrator removed its subscription';

export const unsubscribe: AdminOperation = async (request) => {
	const { operator, tables } = request;
	const typedKey = String(request.parameter('checkpointKey')).trim();
	const end = async (capture: Capture): Promise<IDataObject> => {
		const { key } = await chooseSubscription(operator, capture, typedKey);
		const released = await release(operator, capture, { key, reason: REASON });
		return { ...about(request, capture.tableName), checkpointKey: key, ...released };
	};
	if (typedKey === '') requireTables(request);
	if (tables.length > 0) return await eachCapture(request, end);

	const captures = await allCaptures(request);
	const own = captures.length > 0 ? await liveSubscriptions(operator, { key: typedKey }) : [];
	const followed = captures.filter(({ id }) => own.some((one) => one.captureId === id));
	if (followed.length > 0) return followed.map((capture) => async () => await end(capture));
	throw new InputError(`"${typedKey}" is not subscribed to any table`, 'Status lists the keys.');
};
