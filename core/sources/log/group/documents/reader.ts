import { fullName } from '../../../../catalog/table';
import type { Session, SqlRow } from '../../../../driver/session';
import { InputError } from '../../../../errors';
import { rowBytes } from '../../../../pipeline/page';
import { whereAll } from '../../../../sql/condition';
import { columnList, qualify, quote } from '../../../../sql/identifier';
import { keyIn } from '../../../../sql/keyIn';
import type { JsonRow } from '../../../../values/json';
import { imagesOf } from '../../../table/images';
import { readPage } from '../../../table/pages';
import { keyValues } from '../../../table/selection';
import type { TriggerSettings } from '../../../table/settings';
import { type Condition, joined } from '../conditions';
import { type Branch, descend, identifier } from './tree';

/** Their keys are bound in one statement. */
export const MAX_DOCUMENTS = 1024;
/** What a row takes besides its values. */
const ROW_BYTES = 40;

export interface Document {
	after: JsonRow;
	bytes: number;
	invalidValues: number;
}

/** A row on its way into a document. `key` and `link` are as `identifier` gives them. */
export interface DocumentRow {
	key: string;
	link: string;
	row: JsonRow;
	invalidValues?: number;
}

/** `names` are quoted. A column that is the same in all keys, as the SAP client is, is compared once. */
export function hasKey(names: string[], keys: SqlRow[]): Condition {
	const varies = names.map((_, at) => keys.some((key) => key[at] !== keys[0][at]));
	const varying = <T>(all: T[]): T[] => all.filter((_, at) => varies[at]);
	const fixed = names.flatMap((name, at) =>
		varies[at] ? [] : { sql: `${name} = ?`, values: [keys[0][at]] },
	);
	const lists = varies.includes(true)
		? keyIn(varying(names), keys.map(varying), undefined, Infinity)
		: [];
	return joined('AND', ...fixed, ...lists);
}

/** The documents by their keys. Rows without a parent are left out. */
export function assemble(root: Branch, lines: Map<Branch, DocumentRow[]>): Map<string, Document> {
	const documents = new Map<string, Document>();
	const placed = new Map<Branch | undefined, Map<string, { row: JsonRow; document: Document }>>();
	for (const branch of descend(root)) {
		const [own, parents] = [new Map(), placed.get(branch.parent)];
		placed.set(branch, own);
		for (const { key, link, row, invalidValues = 0 } of lines.get(branch) ?? []) {
			const parent = parents?.get(link);
			if (parents && !parent) continue;
			const document = parent?.document ?? { after: row, bytes: 0, invalidValues: 0 };
			document.bytes += ROW_BYTES + rowBytes(row);
			document.invalidValues += invalidValues;
			for (const { selection } of branch.children) row[selection.table.name] = [];
			if (parent) (parent.row[branch.selection.table.name] as JsonRow[]).push(row);
			else documents.set(key, document);
			own.set(key, { row, document });
		}
	}
	return documents;
}

/** One statement for each table. Undefined when the documents exceed the Page Size Limit. */
export async function readDocuments(
	session: Session,
	root: Branch,
	keys: SqlRow[],
	{ pageBytes, values: options }: TriggerSettings,
): Promise<Map<string, Document> | undefined> {
	const { sql: chosen, values } = hasKey(
		root.selection.key.map(({ name }) => quote(name)),
		keys,
	);
	const rowsOf = ({ selection, parent, link }: Branch): string => {
		const linked =
			parent &&
			`(${columnList(link)}) IN (SELECT ${columnList(parent.selection.key)} ${rowsOf(parent)})`;
		return `FROM ${qualify(selection.table)}${whereAll([linked ?? chosen, selection.condition])}`;
	};
	const lines = new Map<Branch, DocumentRow[]>();
	const limits = { rows: Math.ceil(pageBytes / ROW_BYTES), bytes: pageBytes };
	for (const branch of descend(root)) {
		const { selection, link } = branch;
		const columns = [
			...selection.fetched,
			...link.filter((one) => !selection.fetched.includes(one)),
		];
		const sql = `SELECT ${columnList(columns)} ${rowsOf(branch)} ORDER BY ${columnList(selection.key)}`;
		const types = columns.map(({ type }) => type);
		const { rows, following } = await readPage(session, { sql, values, types }, limits);
		if (following) return undefined;
		const { read, invalidIn } = await imagesOf(session, selection, rows, options);
		const [keyOf, linkOf] = [identifier(selection.key), identifier(link)];
		const places = link.map((column) => columns.indexOf(column));
		const own = rows.map((row) => ({
			key: keyOf(keyValues(selection, row)),
			link: linkOf(places.map((at) => row[at])),
			row: read(row),
			...invalidIn(row),
		}));
		limits.bytes -= own.reduce((sum, { row }) => sum + ROW_BYTES + rowBytes(row), 0);
		if (limits.bytes < 0) return undefined;
		lines.set(branch, own);
	}
	return assemble(root, lines);
}

/** The key is in the hint, since n8n logs the message. */
export const tooLarge = (branch: Branch, identity: string, limit: number): InputError =>
	new InputError(
		`A document of ${fullName(branch.selection.table)} is larger than the Page Size Limit of ${limit / 2 ** 20} MB`,
		`Its key is ${identity}. Raise that option, or make it smaller with Output Columns or a filter. Nothing is lost meanwhile.`,
	);
