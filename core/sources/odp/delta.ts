import type { ChangeEvent } from '../../pipeline/event';
import { Failure } from '../../errors';
import { option } from './address';
import type { Events } from './events';
import { Extraction } from './extraction';
import { ImagePairing } from './images';
import type { Poll } from './poll';
import { Refusal } from './refusal';
import { EXPIRED, Subscription, type DeltaLink } from './subscription';

/** Gives the delta, or says what became of the subscription. */
export async function openDelta(
	poll: Poll,
	subscription: Subscription,
	token: string,
): Promise<Extraction | string> {
	const query = [...poll.selection.query(), ...option('!deltatoken', `'${token}'`)];
	return await Extraction.open(poll, query, 'tracked').catch(async (error: unknown) => {
		if (!(error instanceof Refusal) || ![400, 404, 410, 500].includes(error.status)) throw error;
		const loss = await subscription.lossAfterRefusal(token);
		if (loss === undefined && error.status !== 410) throw error;
		return loss ?? EXPIRED;
	});
}

export async function nextToken(
	{ client, selection: { set } }: Poll,
	delta: Extraction,
	token: string,
	known: DeltaLink[],
): Promise<string> {
	const empty = delta.rowCount === 0;
	if (delta.token !== undefined && (empty || delta.token !== token)) return delta.token;
	const listed = await new Subscription(client, set).tokenAfter(token, known);
	if (listed !== undefined || empty) return listed ?? token;
	throw new Failure(`SAP gave no new delta token after the changes of ${set.name}`, {
		hint: 'These changes are delivered again until it does. Look at the request in ODQMON.',
	});
}

export async function* changeBatches(
	poll: Poll,
	extraction: Extraction,
	make: ReturnType<Events['changeMaker']>,
): AsyncGenerator<ChangeEvent[]> {
	const { selection, settings } = poll;
	const pairing = new ImagePairing(selection);
	for await (const entries of extraction.batches()) {
		yield make(entries.flatMap((entry) => pairing.add(entry)));
	}
	const rest = pairing.finish();
	while (rest.length > 0) yield make(rest.splice(0, settings.pageSize));
	if (pairing.sawBeforeImage && selection.signsUnknown) {
		poll.warnOnce(
			`SAP flips the sign of amounts in before images, and $metadata marks none in ${selection.set.name}. Set Summable Columns if you use "before" or "changed".`,
		);
	}
}
