import { fullName } from '../../catalog/table';
import { InputError } from '../../errors';
import { CopyNeeded } from '../../pipeline/copyRequest';
import type { TableSchema } from '../../pipeline/schema';
import { startsAfresh, type Applied } from '../chain';
import type { TableChanges } from '../sink';
import { digestOf } from '../sql/ledger';
import { columnsSince, retypesOf, type LakeColumn, type LakeField } from './columns';
import type { LakeLedger, TableFolder } from './folder';

const subscriptionOf = ({ source, schema }: TableChanges): string =>
	`${fullName(schema)} (${source})`;

/** A digest, because a filter may hold values that the bucket's readers should not see. */
const rowsOf = ({ schema, name, system, origin }: TableSchema): string =>
	digestOf([schema, name, system, origin?.condition, origin?.parameters]);

/** How far these events' subscription has come. A folder belongs to one at a time. */
export function progressOf(
	folder: TableFolder,
	ledger: LakeLedger | undefined,
	changes: TableChanges,
	takesAll: boolean,
): Applied {
	const subscription = subscriptionOf(changes);
	if (!ledger || ledger.subscription === subscription) return ledger?.progress ?? {};
	if (ledger.rows !== rowsOf(changes.schema) && !takesAll) {
		throw new InputError(
			`${folder.address} holds the rows of ${ledger.subscription}, and cannot take those of ${subscription} too`,
			'Give each source its own Folder or table name. If this source is to replace the other, set Rows That a Full Copy Did Not Bring to Remove for one full copy.',
		);
	}
	const earlier = ledger.replaced.find((it) => it.subscription === subscription);
	if (!earlier || startsAfresh(earlier, changes.events)) return {};
	// Not a request for a copy: two published workflows would take the table from each other for ever.
	throw new InputError(
		`Another subscription, ${ledger.subscription}, has taken over ${folder.address} from this one`,
		'Unpublish one of the two workflows, or give it another Folder. To go on with this one, reload its table.',
	);
}

/** The ledger's part for a generation that begins. By the clock, it rises also after a lost ledger. */
export function beginLoad(
	ledger: LakeLedger | undefined,
	changes: TableChanges,
): Pick<LakeLedger, 'subscription' | 'rows' | 'replaced' | 'load'> {
	const subscription = subscriptionOf(changes);
	const earlier = ledger
		? [
				...ledger.replaced,
				{ subscription: ledger.subscription, position: ledger.progress.position },
			]
		: [];
	return {
		subscription,
		rows: rowsOf(changes.schema),
		replaced: earlier.filter((it) => it.subscription !== subscription),
		load: Math.max(Date.now(), (ledger?.load ?? 0) + 1),
	};
}

/** Throws if a column is not new to the source, and yet the earlier rows lack it or hold it stale. */
export function refuseStaleColumn(
	{ written, base, columns }: LakeLedger,
	schema: TableSchema,
	fields: LakeField[],
): void {
	const before = new Map(written);
	const names = new Set(columnsSince(base, columns).map(({ name }) => name.toLowerCase()));
	const own = new Set(schema.columns.map(({ name }) => name));
	const stale = fields.find(({ source, name }) =>
		before.has(source)
			? before.get(source) !== name.toLowerCase()
			: own.has(source) && names.has(name.toLowerCase()),
	);
	if (stale) {
		throw new CopyNeeded(schema, `column ${stale.name} is not up to date in the earlier files`);
	}
}

/** The view would join shifted and unshifted amounts, unless a copy ends all earlier rows at once. */
export function refuseOtherValues(
	ledger: LakeLedger,
	schema: TableSchema,
	columns: LakeColumn[],
	copyReplaces: boolean,
): void {
	if (ledger.sapValues === Boolean(schema.origin?.sapValues)) return;
	if (retypesOf(columns) === retypesOf(ledger.columns)) return;
	if (copyReplaces) throw new CopyNeeded(schema, 'SAP Values has been switched');
	throw new InputError(
		`SAP Values has been switched for ${schema.name}, and the rows that stay have the other form`,
		'Switch it back, or give the table a new name under Table Renames.',
	);
}

export function writtenOf({ columns }: TableSchema, fields: LakeField[]): LakeLedger['written'] {
	const names = new Map(fields.map(({ source, name }) => [source, name.toLowerCase()]));
	return columns.map(({ name }) => [name, names.get(name) ?? null]);
}
