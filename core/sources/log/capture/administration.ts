import { fullName, type Table, type TableName } from '../../../catalog/table';
import { InputError } from '../../../errors';
import { matchName } from '../../../sql/identifier';
import { createControlTables } from './control';
import type { Installation } from './dbaScripts';
import { inspect, objectNames } from './inspect';
import { type CaptureSession } from './model';
import { captureId } from './names';
import { hasFixedCache, provenSequenceCache, requirePrivileges } from './privileges';
import { exclusively, type Operator, reconcile } from './reconcile';
import { refuseUncapturable, requireCapturable } from './tables';
import { readCapture, readCaptures } from './store';

export interface InstallRequest {
	schema: string;
	tables: string[];
	/** As typed, for whichever of the tables have them. Undefined leaves a capture's list as it is. */
	excluded?: string[];
	/** Undefined keeps one that was chosen earlier, and otherwise takes the largest that is safe. */
	sequenceCache?: number;
}

export async function resolveInstallations(
	db: Operator,
	request: InstallRequest,
): Promise<Installation[]> {
	const tables = await requireCapturable(db, request.schema, request.tables);
	tables.forEach(refuseUncapturable);
	const unknown = request.excluded?.find((typed) =>
		tables.every((table) => excludedOf(table, [typed]).length === 0),
	);
	if (unknown) throw new InputError(`None of the tables has a column "${unknown}" to exclude`);

	const fixed = (await readCaptures(db)).filter(hasFixedCache).map(({ id }) => id);
	const cache = request.sequenceCache ?? (await provenSequenceCache(db.session));
	return tables.map((table) => ({
		tableName: { schema: table.schema, name: table.name },
		intent: {
			action: 'install',
			excluded: request.excluded && excludedOf(table, request.excluded),
			sequenceCache: fixed.includes(captureId(table)) ? request.sequenceCache : cache,
			fixesCache: request.sequenceCache !== undefined,
			logging: {},
		},
	}));
}

function excludedOf(table: Table, typed: string[]): string[] {
	const names = table.columns.map(({ name }) => name);
	const excluded = typed.flatMap((name) => matchName(name, names) ?? []);
	const key = excluded.find((name) => table.primaryKey.includes(name));
	if (key)
		throw new InputError(`${key} is in the key of ${fullName(table)} and cannot be excluded`);
	return excluded.toSorted();
}

export async function prepareInstall(
	db: CaptureSession,
	installations: Installation[],
): Promise<void> {
	const tableNames = installations.map(({ tableName }) => tableName);
	await requirePrivileges(db, tableNames, tableNames);
	await createControlTables(db);
}

/** A first installation that fails is taken back. */
export async function install(
	operator: Operator,
	{ tableName, intent }: Installation,
): Promise<void> {
	await exclusively(operator, tableName, async (converge) => {
		const stored = await readCapture(operator, captureId(tableName));
		if (stored?.state === 'suspended') {
			throw new InputError(
				`The capture of ${fullName(tableName)} is suspended`,
				'Run Resume first.',
			);
		}
		await converge(intent).catch(async (error: unknown) => {
			// If this fails too, the capture stays marked and the next cleanup or installation removes it.
			if (!stored) await converge({ action: 'remove' }).catch(() => undefined);
			throw error;
		});
	});
}

/** Returns the names of what it dropped. Objects can outlive their row, or all the control tables. */
export async function remove(operator: Operator, tableName: TableName): Promise<string[]> {
	const isStored = (await readCaptures(operator)).some(({ id }) => id === captureId(tableName));
	const names = objectNames(await inspect(operator, tableName));
	if (!isStored && names.length === 0) return [];
	await createControlTables(operator, { toRemove: true });
	await reconcile(operator, tableName, { action: 'remove' });
	return names;
}
