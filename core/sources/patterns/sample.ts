import type { Session } from '../../driver/session';
import { InputError, messageOf } from '../../errors';
import type { ChangeEvent } from '../../pipeline/event';
import { isOutage } from '../../pipeline/health';
import { sampleEvents } from '../sample';
import { findMatches, type PatternSettings } from './matches';

/** Samples of every table, even an empty one. The first also says what matches, and what cannot be followed. */
export async function sampleMatches(
	session: Session,
	settings: PatternSettings,
): Promise<ChangeEvent[]> {
	const { tables } = await findMatches(session, settings);
	const events = await sampleEvents(session, settings);
	const matchingTables: Array<{ table: string; problem?: string }> = [];
	const refusals: unknown[] = [];
	for (const table of tables) {
		await sampleEvents(session, { ...settings, tables: [table] }).then(
			(samples) => {
				events.push(...samples);
				matchingTables.push({ table: table.name });
			},
			(error: unknown) => {
				if (isOutage(error)) throw error;
				refusals.push(error);
				matchingTables.push({ table: table.name, problem: messageOf(error) });
			},
		);
	}
	const [first, ...rest] = events;
	if (first) return [Object.assign(first, { matchingTables }), ...rest];
	throw (
		refusals[0] ??
		new InputError(
			'No table matches Table Patterns',
			'Check the schema. HANA hides what the user has no privilege on.',
		)
	);
}
