import type { ChangeEvent } from '../../pipeline/event';
import { KeyList } from './keyList';
import type { SqlTarget } from './target';

const COMMENT = 'The changes of the last ODP delta, so that n8n SAP HANA Replicate knows a repeat';
const ID_LENGTH = 256;

const nameOf = ({ dialect }: SqlTarget, entryId: string): string =>
	dialect.ownName(`n8n_replicate_delta_${entryId}`);

/** An ODP position ends in the change's number within its delta. What comes before tells readings apart. */
const numberOf = ({ position }: ChangeEvent): number => Number(position.split('.').at(-1));
const readingOf = ({ position }: ChangeEvent): string =>
	position.slice(0, position.lastIndexOf('.'));
const idOf = ({ id }: ChangeEvent): string => String(id).slice(-ID_LENGTH);

export async function defineDelta(target: SqlTarget, entryId: string): Promise<void> {
	const number = { name: 'number', type: target.dialect.typeFor({ name: 'BIGINT' }, true) };
	await KeyList.define(target, nameOf(target, entryId), [number], COMMENT);
}

/**
 * SAP repeats a delta whole, under later positions, and History would take its changes for new ones.
 * This leaves them out for as long as the repeat equals what was applied. After that, all are due.
 */
export async function unrepeated(
	target: SqlTarget,
	entryId: string,
	events: ChangeEvent[],
): Promise<ChangeEvent[]> {
	const list = (await KeyList.find(target, nameOf(target, entryId))) as KeyList;
	const due: ChangeEvent[][] = [];
	for (const reading of new Set(events.map(readingOf))) {
		const read = events.filter((event) => readingOf(event) === reading);
		const applied = await list.notesOf(read.map((event) => [numberOf(event)]));
		const first = read.findIndex((event, at) => !event.id || applied[at] !== idOf(event));
		if (first < 0) continue;
		const rest = read.slice(first);
		await list.clear(`>= ${numberOf(rest[0])}`);
		await list.add(rest.map((event) => [numberOf(event), idOf(event)]));
		due.push(rest);
	}
	return due.flat();
}
