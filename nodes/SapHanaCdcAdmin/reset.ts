import type { INodeProperties } from 'n8n-workflow';

import { raiseFormatSql } from '../../core/sources/log/capture/control';
import {
	chooseSubscription,
	reset as resetTo,
	type ResetTarget,
} from '../../core/sources/log/reset';
import { oneOf } from '../shared/captureFields';
import { eachCapture, type AdminOperation, requireTables } from './request';

const TARGETS: ResetTarget[] = ['now', 'replay', 'reload'];

export const resetField: INodeProperties = {
	displayName: 'Reset To',
	name: 'resetTo',
	type: 'options',
	default: 'now',
	displayOptions: { show: { operation: ['reset'] } },
	options: [
		{ name: 'Now', value: 'now', description: 'Skip the changes that were not yet delivered' },
		{ name: 'Replay the Log', value: 'replay', description: 'Deliver every retained change again' },
		{ name: 'Reload', value: 'reload', description: 'Copy the whole table, then follow changes' },
	],
};

export const reset: AdminOperation = async (request) => {
	requireTables(request);
	const { operator, parameter } = request;
	const target = oneOf(TARGETS, parameter('resetTo'), 'Reset To');
	const key = String(parameter('checkpointKey')).trim();
	return await eachCapture(request, async (capture) => {
		const subscription = await chooseSubscription(operator, capture, key);
		await operator.session.execute(raiseFormatSql(operator.schema));
		await resetTo(operator, capture, subscription, target);
		return { checkpointKey: subscription.key, resetTo: target };
	});
};
