import { createHash } from 'node:crypto';

import { Failure } from '../../errors';
import { counters } from '../../pipeline/position';
import type { Change } from '../../pipeline/source';
import { option } from './address';
import { Extraction, type Poll, tableOfSelection } from './extraction';
import { ImagePairing, type PairedImages } from './images';
import { Refusal } from './refusal';
import { EXPIRED, OdpSubscription, type DeltaLink } from './subscription';

/** Gives the delta, or says what became of the subscription. */
export async function openDelta(
	poll: Poll,
	subscription: OdpSubscription,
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
	const listed = await new OdpSubscription(client, set).tokenAfter(token, known);
	if (listed !== undefined || empty) return listed ?? token;
	throw new Failure(`SAP gave no new delta token after the changes of ${set.name}`, {
		hint: 'These changes are delivered again until it does. Look at the request in ODQMON.',
	});
}

/** One attempt to read a delta. */
export interface DeltaReading {
	generation: number;
	token: string;
	/** Rises with each attempt. */
	reading: number;
}

/**
 * A delta that is read again may hold more rows, or other ones at the same places. So positions
 * come from the reading, which rises, and Replicate applies the repeat whole. Ids come from the
 * token, the place and the content, so that only the very same change has the same one.
 */
export async function* changesIn(
	poll: Poll,
	delta: Extraction,
	{ generation, token, reading }: DeltaReading,
): AsyncGenerator<Change[]> {
	const { selection, settings } = poll;
	const table = tableOfSelection(selection);
	let count = 0;
	const numbered = (images: PairedImages): Change => {
		const hash = createHash('sha256').update(JSON.stringify(images)).digest('hex').slice(0, 16);
		const id = `${table.schema}/${table.name}/${generation}/${token}.${++count}.${hash}`;
		return { ...images, table, id, place: counters(reading, count) };
	};
	const pairing = new ImagePairing(selection);
	for await (const entries of delta.batches()) {
		yield entries.flatMap((entry) => pairing.add(entry)).map(numbered);
	}
	const rest = pairing.finish();
	while (rest.length > 0) yield rest.splice(0, settings.pageSize).map(numbered);
	if (pairing.sawBeforeImage && selection.signsUnknown) {
		poll.warnOnce(
			`SAP flips the sign of amounts in before images, and $metadata marks none in ${table.name}. Set Summable Columns if you use "before" or "changed".`,
		);
	}
}
