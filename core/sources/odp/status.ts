import type { JsonRow } from '../../values/json';
import type { ODataClient } from './client';
import type { EntitySet } from './metadata';
import { OdpSubscription } from './subscription';
import { edmReader } from './values';

const readCreatedAt = edmReader({ name: 'CreatedAt', type: 'Edm.DateTime' }, { name: 'TIMESTAMP' });

/** What SAP knows of the signed-in user's subscription. Reading it changes nothing. */
export async function subscriptionStatus(client: ODataClient, set: EntitySet): Promise<JsonRow> {
	const subscription = new OdpSubscription(client, set);
	const links = await subscription.links();
	return {
		deliversChanges: set.tracksChanges,
		subscribed: (await subscription.exists()) ?? links.length > 0,
		latestToken: links.at(-1)?.token ?? null,
		tokens: links.map(({ token, initialLoad, createdAt }) => ({
			token,
			initialLoad,
			createdAt: readCreatedAt(createdAt ?? null),
		})),
	};
}
