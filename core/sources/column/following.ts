import { fullName } from '../../catalog/table';
import type { Session, SqlValue } from '../../driver/session';
import { InputError } from '../../errors';
import type { Lane } from '../table/connections';
import type { Selection } from '../table/selection';
import { requireCursorColumns, USABLE } from './columns';
import { CursorQueries, hanaTime } from './queries';
import { type Scale, scaleOf } from './scale';
import { bounded, compacted, SPAN_ROWS, type Span, spansOf } from './spans';
import { listAll } from './sweep';
import { defaultOverlapMs, type Pace, surelyPast, type Window } from './window';

/** A table's cursor columns, as its catalog and values show them. */
export interface Following extends Pace {
	queries: CursorQueries;
}

export async function followingOf(
	session: Session,
	selection: Selection,
	typed: string[],
	overlapMs?: number,
): Promise<Following> {
	const columns = requireCursorColumns(selection, typed);
	const queries = new CursorQueries(selection, columns);
	const scale = await scaleOf(columns, async () => (await queries.greatest(session, 1))[0] ?? null);
	return { queries, scale, overlapMs: overlapMs ?? defaultOverlapMs(scale) };
}

const datesIn = (scale: Scale, values: SqlValue[]): number[] =>
	values.flatMap((value) => scale.markOf([value])?.toNumber() ?? []);

/** The type does not tell SAP's date from another text of eight characters. */
export async function refuseUndated(
	session: Session,
	{ queries, scale }: Following,
): Promise<void> {
	if (scale.kind === 'counter') return;
	const values = await queries.greatest(session, SPAN_ROWS, scale.lowest);
	if (values.length === 0 || datesIn(scale, values).length > 0) return;
	const past = await queries.greatest(session, SPAN_ROWS, scale.lowest, scale.valueAt(Date.now()));
	if (datesIn(scale, past).length > 0) return;
	throw new InputError(
		`The cursor column ${queries.order[0].name} of ${fullName(queries.selection.table)} holds no dates. ${USABLE}`,
	);
}

async function startOf(
	session: Session,
	{ queries, scale, overlapMs }: Following,
): Promise<string | undefined> {
	if (scale.kind === 'counter') {
		// Nothing says when a number was drawn, so a transaction that is open now gets this much room.
		const values = await queries.greatest(session, SPAN_ROWS);
		return values.length < SPAN_ROWS ? undefined : String(values.at(-1));
	}
	const past = scale.valueAt(surelyPast(await hanaTime(session)));
	const [latest] = datesIn(scale, await queries.greatest(session, SPAN_ROWS, scale.lowest, past));
	return latest === undefined || latest < overlapMs
		? scale.lowest
		: scale.valueAt(latest - overlapMs);
}

/** A window in which the rows that are there now count as delivered. */
export async function openWindow(
	lane: Lane,
	following: Following,
	maxDigests: number,
): Promise<Window> {
	const from = await lane.use(async (session) => await startOf(session, following));
	let spans: Span[] = [];
	for await (const rows of listAll(lane, following.queries, { from }))
		spans = bounded(compacted([...spans, ...spansOf(rows)]), maxDigests);
	return { from, spans };
}
