import { fullName } from '../../../../catalog/table';
import type { ResultColumn, Session, SqlRow } from '../../../../driver/session';
import { InputError } from '../../../../errors';
import { matchName } from '../../../../sql/identifier';
import { familyOf, isLob, isNumeric } from '../../../../values/family';
import { valueReader } from '../../../../values/read';
import { requireReadable } from '../../../table/readable';
import { requireKey } from '../../../table/refusals';
import { choose, select, type Selection } from '../../../table/selection';
import type { TableSettings, TriggerSettings } from '../../../table/settings';
import { shapeFor } from '../../capture/shape';

const LINK_HINT = 'Set Link Columns in its Table Settings, as in ORDER_ID = ID.';

/** A table in a document. One without a parent holds the headers. */
export interface Branch {
	selection: Selection;
	parent?: Branch;
	children: Branch[];
	/** The columns that hold the parent's key, in that key's order. */
	link: ResultColumn[];
}

export const rootOf = (branch: Branch): Branch => (branch.parent ? rootOf(branch.parent) : branch);

/** The branch and all below it, each parent before its children. */
export const descend = (branch: Branch): Branch[] => [branch, ...branch.children.flatMap(descend)];

/** Gives stored values as text that is the same for a key and a link to it, whatever their types. */
export function identifier(columns: ResultColumn[]): (values: SqlRow) => string {
	const readers = columns.map(({ type }) => valueReader(type));
	return (values) =>
		JSON.stringify(values.map((value, at) => (value === null ? null : String(readers[at](value)))));
}

/** A branch for each table, in their order. It refuses tables that make no documents. */
export function treeOf(tables: TableSettings[], selections: Selection[]): Branch[] {
	const names = tables.map(({ name }) => name);
	const branches = selections.map((selection): Branch => ({ selection, children: [], link: [] }));
	for (const [at, { parent: typed, link = [] }] of tables.entries()) {
		const branch = branches[at];
		requireKey(branch.selection, 'each table of a document needs a key');
		if (!typed) continue;
		const parent = branches[names.indexOf(matchName(typed, names) ?? '')] as Branch | undefined;
		if (!parent) {
			throw new InputError(
				`The parent of ${names[at]}, "${typed}", is not among the node's tables`,
				'Add it to Tables, or choose another Parent.',
			);
		}
		if (descend(branch).includes(parent)) {
			throw new InputError(
				`The parents form a cycle: ${names[at]} cannot be below ${parent.selection.table.name}`,
				'Leave Parent empty for the table that holds the headers.',
			);
		}
		refuseClash(branch.selection, parent.selection);
		Object.assign(branch, { parent, link: linkOf(branch.selection, parent.selection, link) });
		parent.children.push(branch);
	}
	return branches;
}

function refuseClash({ table }: Selection, parent: Selection): void {
	if (!parent.columns.some(({ name }) => name === table.name)) return;
	throw new InputError(
		`${fullName(parent.table)} has a column ${table.name}, where its documents would hold the rows of that table`,
		'Leave the column out with Output Columns.',
	);
}

function linkOf(
	child: Selection,
	parent: Selection,
	pairs: Array<[string, string]>,
): ResultColumn[] {
	const [childName, parentName] = [fullName(child.table), fullName(parent.table)];
	const keyNames = parent.key.map(({ name }) => name);
	const renamed = new Map(
		pairs.map(([own, theirs]) => {
			const name = matchName(theirs, keyNames);
			if (name !== undefined) return [name, own];
			throw new InputError(
				`The Link Columns of ${childName} name "${theirs}", which is not in the key of ${parentName}`,
				`Write the child's column first, then one of ${keyNames.join(', ')}.`,
			);
		}),
	);
	const { columns } = child.available;
	return parent.key.map(({ name, type }) => {
		const typed = renamed.get(name) ?? name;
		const found = matchName(
			typed,
			columns.map((one) => one.name),
		);
		const column = columns.find((one) => one.name === found);
		if (!column) {
			throw new InputError(
				`${childName} has no column ${typed} that links it to ${parentName}`,
				LINK_HINT,
			);
		}
		const isAlike =
			familyOf(type) === familyOf(column.type) || [type, column.type].every(isNumeric);
		if (isAlike && !isLob(column.type)) return column;
		throw new InputError(
			`${column.name} of ${childName} is ${column.type.name}, and cannot hold the ${type.name} ${name} of ${parentName}`,
			LINK_HINT,
		);
	});
}

/** Checks the parents, and adds the links to Output Columns: a change must tell whose it is. */
export async function withLinks(
	session: Session,
	settings: TriggerSettings,
): Promise<TriggerSettings> {
	if (settings.deliver !== 'documents') return settings;
	const selections: Selection[] = [];
	for (const table of settings.tables) {
		const found = await requireReadable(session, settings.schema, table.name);
		selections.push(
			select(found, shapeFor(found), await choose(session, found, table, settings), settings),
		);
	}
	const tables = treeOf(settings.tables, selections).map(({ selection, link }, at) => {
		const table = settings.tables[at];
		const missing = link.filter((column) => !selection.columns.includes(column));
		return { ...table, columns: [...table.columns, ...missing.map(({ name }) => name)] };
	});
	return { ...settings, tables };
}
