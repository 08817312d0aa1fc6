import { findTable } from '../../catalog/lookup';
import { matchingTables } from '../../catalog/patterns';
import { resolveSchema } from '../../catalog/schema';
import type { Session } from '../../driver/session';
import { InputError } from '../../errors';
import { matchName } from '../../sql/identifier';
import { hasControlTables } from '../log/capture/control';
import { readCaptures } from '../log/capture/store';
import { captureSchemaName } from '../log/capture/tables';
import { liveSubscriptions } from '../log/subscriptions';
import { hasCapture, MAX_TABLES, type TablePatterns, type TableSettings } from '../table/settings';
import type { TriggerSettings } from '../table/settings';

export type PatternSettings = TriggerSettings & { patterns: TablePatterns };

export const hasPatterns = (settings: TriggerSettings): settings is PatternSettings =>
	settings.patterns !== undefined;

interface Matches {
	/** Its exact name. */
	schema: string;
	/** Without those that are in the node's list as well. */
	tables: TableSettings[];
}

export async function findMatches(session: Session, settings: PatternSettings): Promise<Matches> {
	const schema = await resolveSchema(session, settings.schema);
	const found = await matchingTables(session, schema, settings.patterns, MAX_TABLES + 1);
	const listed = new Set(settings.tables.map(({ name }) => matchName(name, found)));
	const names = found.filter((name) => !listed.has(name));
	if (settings.tables.length + names.length <= MAX_TABLES) {
		return { schema, tables: names.map(settings.patterns.settingsOf) };
	}
	throw new InputError(
		`Table Patterns gives the node more than the ${MAX_TABLES} tables that it can follow`,
		'Narrow the patterns, or use several nodes.',
	);
}

/** Tables that the node followed, and that were dropped while it was not running. Their logs may still hold changes. */
export async function droppedMeanwhile(
	session: Session,
	settings: PatternSettings,
	schema: string,
): Promise<TableSettings[]> {
	if (!hasCapture(settings)) return [];
	const db = { session, schema: await captureSchemaName(session, settings.captureSchema) };
	if (!(await hasControlTables(db))) return [];
	const subscriptions = await liveSubscriptions(db, { key: settings.subscription });
	const listed = settings.tables.map(({ name }) => name);
	const dropped: TableSettings[] = [];
	for (const { id, tableName } of await readCaptures(db)) {
		const { name } = tableName;
		const isOwn = tableName.schema === schema && subscriptions.some((one) => one.captureId === id);
		if (!isOwn || matchName(name, listed) || (await findTable(session, schema, name))) continue;
		dropped.push(settings.patterns.settingsOf(name));
	}
	return dropped;
}
