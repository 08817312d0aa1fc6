import type { ResultColumn, Session, SqlRow } from '../../../../driver/session';
import type { JsonRow } from '../../../../values/json';
import type { Logged } from '../runs';
import { type Backlog, readLinks } from './links';
import { assemble, type Document, type DocumentRow } from './reader';
import { type Branch, descend, identifier } from './tree';

/** A row of a table, by its stored key. */
export interface Reference {
	branch: Branch;
	key: SqlRow;
	/** The key as `identifier` gives it. */
	identity: string;
}

/** What one transaction did to one document. */
export interface Touch extends Reference {
	changes: Logged[];
	/** Tells it from other documents that its first change touched, however the changes were read. */
	rank: number;
}

type Claim = Reference & { change: Logged };

/** The stored values of some columns, in each image that the change has. */
function valuesOf({ op, row, columns, after }: Logged, wanted: ResultColumn[]): SqlRow[] {
	const places = wanted.map(({ name }) => columns.findIndex((one) => one.name === name));
	return [op !== 'insert' && row.before, after && row.after].flatMap((image) =>
		image ? [places.map((at) => image[at] ?? null)] : [],
	);
}

/** Finds each change's document, or both where a row has moved. In the order of the changes. */
export async function touchesOf(
	session: Session,
	tree: Branch[],
	changes: Logged[],
	backlogs: Backlog[],
): Promise<Touch[]> {
	const identifiers = new Map(tree.map((one) => [one, identifier(one.selection.key)]));
	const claimsOf = (change: Logged, branch: Branch, keys: SqlRow[]): Claim[] =>
		keys
			.filter((key) => !key.includes(null))
			.map((key) => ({ change, branch, key, identity: identifiers.get(branch)!(key) }));
	let claims = changes.flatMap((change) => {
		const own = tree[change.log];
		return claimsOf(
			change,
			own.parent ?? own,
			valuesOf(change, own.parent ? own.link : own.selection.key),
		);
	});
	const upwards = tree
		.filter(({ parent }) => !parent)
		.flatMap(descend)
		.reverse();
	for (const branch of upwards) {
		const { parent } = branch;
		const own = claims.filter((claim) => claim.branch === branch);
		if (!parent || own.length === 0) continue;
		const written = changes.filter(({ log }) => tree[log] === branch);
		const linksOf = await linkFinder(session, branch, own, written, backlogs[tree.indexOf(branch)]);
		claims = claims.flatMap((claim) =>
			claim.branch === branch ? claimsOf(claim.change, parent, linksOf(claim)) : claim,
		);
	}
	const touches = new Map<string, Touch>();
	let latest: Touch | undefined;
	for (const { change, ...reference } of claims) {
		const name = `${change.transactionId} ${tree.indexOf(reference.branch)} ${reference.identity}`;
		const rank = latest?.changes[0] === change ? latest.rank + 1 : 0;
		const touch = touches.get(name) ?? (latest = { ...reference, changes: [], rank });
		touches.set(name, touch);
		if (touch.changes.at(-1) !== change) touch.changes.push(change);
	}
	return [...touches.values()];
}

/** Whose a row in the middle of a document is: by its key, by its own transaction, or as it is stored. */
async function linkFinder(
	session: Session,
	branch: Branch,
	claims: Claim[],
	written: Logged[],
	backlog: Backlog,
): Promise<(claim: Claim) => SqlRow[]> {
	const [{ key }, link] = [branch.selection, branch.link];
	const places = link.map((column) => key.indexOf(column));
	if (!places.includes(-1)) return (claim) => [places.map((at) => claim.key[at])];
	const identify = identifier(key);
	const links = new Map<string, SqlRow[]>();
	for (const change of written) {
		for (const values of valuesOf(change, [...key, ...link])) {
			const name = `${change.transactionId} ${identify(values.slice(0, key.length))}`;
			if (!links.get(name)?.push(values.slice(key.length)))
				links.set(name, [values.slice(key.length)]);
		}
	}
	const inTransaction = (claim: Claim): SqlRow[] | undefined =>
		links.get(`${claim.change.transactionId} ${claim.identity}`);
	const unknown = claims.filter((claim) => !inTransaction(claim));
	const keys = [...new Map(unknown.map((claim) => [claim.identity, claim.key])).values()];
	const stored = await readLinks(session, branch, keys, backlog);
	const outside = ({ identity, change }: Claim): SqlRow[] => {
		const { values, until = change.row.firedAt } = stored.get(identity) ?? {};
		return values && until >= change.row.firedAt ? [values] : [];
	};
	return (claim) => inTransaction(claim) ?? outside(claim);
}

/** What became of the header decides. */
export function operationOf(
	{ branch, changes }: Touch,
	tree: Branch[],
): 'insert' | 'update' | 'delete' {
	const own = changes.filter(({ log }) => tree[log] === branch);
	if (own.at(-1)?.op === 'delete') return 'delete';
	return own.at(0)?.op === 'insert' ? 'insert' : 'update';
}

function byKey(one: Logged, other: Logged): number {
	const [ones, others] = [one, other].map(({ key }) => Object.values(key ?? {}) as string[]);
	const at = ones.findIndex((value, index) => value !== others[index]);
	return at < 0 ? 0 : ones[at] < others[at] ? -1 : 1;
}

/** The document as a transaction created it, for one that is gone by now. */
export function asCreated(
	{ branch: root, identity, changes }: Touch,
	tree: Branch[],
): Document | undefined {
	const header = changes.find(({ log }) => tree[log] === root);
	// A header that only entered the filter has rows that this transaction did not write.
	if (header?.row.op !== 'I' || header.transactionPart) return undefined;
	const linesOf = (branch: Branch): DocumentRow[] => {
		const [keyOf, linkOf] = [identifier(branch.selection.key), identifier(branch.link)];
		const own = changes.filter(({ log }) => tree[log] === branch);
		const lasts = new Map(
			own.map((change) => [keyOf(valuesOf(change, branch.selection.key)[0]), change]),
		);
		return [...lasts]
			.filter(([, { after }]) => after)
			.sort(([, one], [, other]) => byKey(one, other))
			.map(([key, change]) => ({
				key,
				link: linkOf(valuesOf(change, branch.link).at(-1) as SqlRow),
				row: { ...(change.after as JsonRow) },
				invalidValues: change.invalidValues,
			}));
	};
	return assemble(root, new Map(descend(root).map((one) => [one, linesOf(one)]))).get(identity);
}
