import { counters } from '../../../../pipeline/position';
import type { Batch, Change, Observed } from '../../../../pipeline/source';
import type { Lane } from '../../../table/connections';
import { keyToBind, type StoredKey } from '../../../table/partitions';
import { keyReader } from '../../../table/selection';
import type { TableSettings } from '../../../table/settings';
import { shapeOf } from '../../capture/model';
import { logTable } from '../../capture/names';
import { cutsOf } from '../../pacing';
import type { Runtime } from '../../runtime';
import type { GroupCheckpoint, GroupCursor, GroupPart } from '../cursor';
import type { GroupBatch } from '../runs';
import { GroupSource, type Member } from '../source';
import { Stride } from '../stride';
import type { Log } from '../window';
import { cursorAmong, deliveredOf, type DocumentBatch, inParts } from './parts';
import { type Document, MAX_DOCUMENTS, readDocuments, tooLarge } from './reader';
import { asCreated, operationOf, type Reference, type Touch, touchesOf } from './touches';
import { type Branch, identifier, rootOf, treeOf } from './tree';

/** Some of the wanted documents, up to before `end`. One that is not there is undefined. */
interface Helping {
	start: number;
	end: number;
	documents: Array<Document | undefined>;
}

/** A group whose transactions are delivered as the documents that they touched. */
export class DocumentSource extends GroupSource {
	private readonly stride = new Stride(MAX_DOCUMENTS);
	private tree: Branch[] = [];

	/** `snapshots` are connections that nothing else uses, since their isolation level is changed. */
	constructor(
		runtime: Runtime,
		members: Member[],
		private readonly tables: TableSettings[],
		private readonly snapshots: Lane,
	) {
		super(runtime, members);
	}

	override async observe(checkpoint: GroupCheckpoint | undefined): Promise<Observed<GroupCursor>> {
		this.tree = [];
		return await super.observe(checkpoint);
	}

	override async *copy(part: GroupPart, signal: AbortSignal): AsyncIterable<Batch<GroupPart>> {
		const branch = this.branches[part.log];
		const identify = identifier(branch.selection.key);
		for await (const headers of super.copy(part, signal)) {
			const places = headers.changes.map((_, at) => headers.resumeAfter?.(at) as GroupPart);
			const wanted = places.map(({ after }) => {
				const key = keyToBind(after as StoredKey);
				return { branch, key, identity: identify(key) };
			});
			if (wanted.length === 0) yield headers;
			for await (const { start, end, documents } of this.helpings(wanted)) {
				const found = documents.flatMap((document, at) =>
					document ? { document, at: start + at } : [],
				);
				yield {
					changes: found.map(({ document: { after, invalidValues }, at }) => ({
						...headers.changes[at],
						after,
						invalidValues,
						changes: [],
					})),
					resumeAt: places[end - 1],
					resumeAfter: (index) => places[found[index].at],
					last: headers.last && end === wanted.length,
				};
			}
		}
	}

	protected override copiedFor(log: number): number {
		return this.branches.indexOf(rootOf(this.branches[log]));
	}

	protected override batchesOf(
		from: GroupCursor,
		logsNow: () => Log[],
	): AsyncIterable<Batch<GroupCursor>> {
		return inParts(this.unmarked(this.read(from, logsNow), from));
	}

	/** The next run's changes are read while this one's documents are. */
	private async *unmarked(
		runs: AsyncIterable<GroupBatch>,
		from: GroupCursor,
	): AsyncIterable<DocumentBatch> {
		const iterator = runs[Symbol.asyncIterator]();
		for (let cursor = from, ahead = iterator.next(), next; !(next = await ahead).done;) {
			ahead = iterator.next();
			// A failed read is thrown above, after the run in hand.
			ahead.catch(() => undefined);
			yield* this.documentsOf(next.value, cursor);
			cursor = next.value.resumeAt;
		}
	}

	private async *documentsOf(run: GroupBatch, from: GroupCursor): AsyncIterable<DocumentBatch> {
		const { branches, runtime } = this;
		const backlogs = this.sources.map(({ standing: { capture } }, at) => ({
			log: logTable(runtime.schema, capture.id),
			columns: shapeOf(capture).columns,
			from: from.tracks[at].cursor,
		}));
		const all = await runtime.copiers.use(
			async (session) => await touchesOf(session, branches, run.changes, backlogs),
		);
		const touches = all.filter((touch) =>
			runtime.settings.operations.includes(operationOf(touch, branches)),
		);
		const delivered = deliveredOf(from, touches);
		const isLaterPart = from.within !== undefined;
		if (delivered === touches.length)
			yield { changes: [], resumeAt: run.resumeAt, continues: isLaterPart || delivered > 0 };
		const transactionAt = (at: number): unknown => touches[at]?.changes[0].transactionId;
		const isBoundary = (at: number): boolean => transactionAt(at - 1) !== transactionAt(at);
		const ids: unknown[] = run.changes.map(({ transactionId }) => transactionId);
		const ends = new Map(ids.map((id, at) => [id, at]));
		const cursorAfter = (id: unknown): GroupCursor | undefined =>
			run.resumeAfter?.(ends.get(id) as number);
		const cursorAt = (end: number): GroupCursor => {
			if (end === touches.length) return run.resumeAt;
			const id = transactionAt(end - 1);
			if (isBoundary(end)) return cursorAfter(id) as GroupCursor;
			const own = touches.slice(0, end).filter((_, at) => transactionAt(at) === id);
			return cursorAmong(run.resumeAfter?.(ids.indexOf(id) - 1) ?? from, own);
		};
		const wanted = touches.map((touch) =>
			operationOf(touch, branches) === 'delete' ? undefined : touch,
		);
		for await (const { start, end, documents } of this.helpings(wanted, isBoundary, delivered)) {
			const changes = documents.flatMap((one, at) => this.itemOf(touches[start + at], one) ?? []);
			yield {
				changes,
				continues: isLaterPart || !isBoundary(start),
				cuts: cutsOf(changes, runtime.settings.pageSize),
				resumeAt: cursorAt(end),
				resumeAfter: (index) => cursorAfter(changes[index].transactionId),
			};
		}
	}

	/** By the tables' columns as they are now, since that is how they are read. */
	private get branches(): Branch[] {
		if (this.tree.length === 0)
			this.tree = treeOf(
				this.tables,
				this.sources.map(({ standing }) => standing.selection),
			);
		return this.tree;
	}

	/** Undefined for an update of a document that is gone: its delete is still to come. */
	private itemOf(touch: Touch, read: Document | undefined): Change | undefined {
		const { branch, identity, changes, rank } = touch;
		const op = operationOf(touch, this.branches);
		const document = op === 'insert' ? (read ?? asCreated(touch, this.branches)) : read;
		if (op !== 'delete' && !document) return undefined;
		const [first] = changes;
		const header = changes.findLast(({ log }) => this.branches[log] === branch);
		return {
			id: `${first.id}:${identity}`,
			place: first.place + counters(rank),
			table: branch.selection.table,
			op,
			key: document ? keyReader(branch.selection)(document.after) : (header as Change).key,
			before: null,
			after: document?.after ?? null,
			invalidValues: document?.invalidValues,
			timestamp: first.timestamp,
			transactionId: first.transactionId,
			user: first.user,
			applicationUser: first.applicationUser,
			changes,
		};
	}

	/** Reads as many at a time as the Page Size Limit allows, and ends at a boundary where there is one. */
	private async *helpings(
		wanted: Array<Reference | undefined>,
		isBoundary: (at: number) => boolean = () => true,
		from = 0,
	): AsyncIterable<Helping> {
		const { stride } = this;
		const { pageBytes } = this.runtime.settings;
		for (let start = from, most = Infinity; start < wanted.length;) {
			let end = isBoundary(start) ? Math.min(start + stride.length, wanted.length) : start;
			while (end > start && !isBoundary(end)) end--;
			// A transaction is tried whole before it is cut, and its parts share no run with another.
			if (end === start) while (++end < start + most && !isBoundary(end));
			const documents = await this.readAtOnce(wanted.slice(start, end));
			const share = documents?.reduce((sum, one) => sum + (one?.bytes ?? 0), 0) ?? Infinity;
			if (documents && share <= pageBytes) {
				stride.fitted(share / pageBytes);
				yield { start, end, documents };
				if (isBoundary(end)) most = Infinity;
				start = end;
				continue;
			}
			const first = wanted[start];
			if (first && end === start + 1) throw tooLarge(first.branch, first.identity, pageBytes);
			stride.tooMany(end - start);
			if (!wanted.slice(start + 1, end).some((_, at) => isBoundary(start + 1 + at)))
				most = stride.length;
		}
	}

	/** All from one snapshot. Undefined when they are too large. */
	private async readAtOnce(
		wanted: Array<Reference | undefined>,
	): Promise<Helping['documents'] | undefined> {
		const { settings } = this.runtime;
		const found = new Map<Branch, Map<string, Document>>();
		const roots = new Set(wanted.flatMap((one) => one?.branch ?? []));
		if (roots.size === 0) return wanted.map(() => undefined);
		return await this.snapshots.use(
			async (session) =>
				await session.transaction(async () => {
					await session.execute('SET TRANSACTION ISOLATION LEVEL REPEATABLE READ');
					let bytes = 0;
					for (const root of roots) {
						const own = wanted.flatMap((one) => (one?.branch === root ? one : []));
						const keys = [...new Map(own.map(({ identity, key }) => [identity, key])).values()];
						const documents = new Map<string, Document>();
						found.set(root, documents);
						for (let start = 0; start < keys.length; start += MAX_DOCUMENTS) {
							const some = await readDocuments(
								session,
								root,
								keys.slice(start, start + MAX_DOCUMENTS),
								settings,
							);
							for (const [identity, document] of some ?? []) {
								documents.set(identity, document);
								bytes += document.bytes;
							}
							if (!some || bytes > settings.pageBytes) return undefined;
						}
					}
					return wanted.map((one) => one && found.get(one.branch)?.get(one.identity));
				}),
		);
	}
}
