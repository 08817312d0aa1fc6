import { setImmediate as nextTurn } from 'node:timers/promises';

import type { Session, SqlRow } from '../../driver/session';
import { compareTable, type CompareOptions } from '../compare/compare';
import { differencesIn } from '../compare/differences';
import { Findings, type Comparison } from '../compare/findings';
import { onBoth, openSource, Pair, type Subject } from '../compare/pair';
import { suspectsOf, type Suspects } from '../compare/suspects';
import { defineLayout } from '../sql/layout';
import { saveVerdict, type LedgerEntry } from '../sql/ledger';
import { hold, type Write } from '../sql/replica';
import type { SqlTarget } from '../sql/target';
import { whyExtraRowsStay, whyNothingIsMended } from './caution';

const LOAD_PAGE = { rows: 5000, bytes: 2 ** 22 };
/** How many are loaded in one transaction, while the trigger's pages wait. */
const HELD_PAGES = 8;

/**
 * Reads source rows and writes them while it holds the table's ledger rows. So no page gets in
 * between, and changes that were on their way are applied afterwards and end in the same state.
 */
class Mender {
	constructor(
		private readonly pair: Pair,
		private readonly entry: LedgerEntry | undefined,
		private readonly findings: Findings,
	) {}

	async load(): Promise<void> {
		const { pair } = this;
		let after: SqlRow | undefined;
		do {
			const loadSome = async (write: Write) => await this.loadSome(write, after);
			after = await hold(pair.target, this.entry, pair.layout, loadSome);
		} while (after);
	}

	/** Reads a page while it writes the one before. Gives the key to go on from, if rows may be left. */
	private async loadSome(write: Write, after?: SqlRow): Promise<SqlRow | undefined> {
		const { pair, findings } = this;
		let page = await pair.source.page(after, LOAD_PAGE);
		for (let count = 1; page.length > 0; count++) {
			const [rows, last] = [page.map(({ row }) => row), page[page.length - 1].key];
			const reading = count < HELD_PAGES ? pair.source.page(last, LOAD_PAGE) : undefined;
			// A turn later, so that the source has its query before the rows are encoded.
			const writing = nextTurn().then(async () => await write(rows, []));
			// Both connections must be at rest before a failure gives them back.
			await Promise.allSettled([reading, writing]);
			await writing;
			findings.noteLoaded(pair, rows);
			if (!reading) return last;
			page = await reading;
		}
		return undefined;
	}

	async mend(suspects: Suspects): Promise<void> {
		const { pair, findings } = this;
		const differences = await hold(pair.target, this.entry, pair.layout, async (write) => {
			const found = await differencesIn(pair, suspects, async (work) => await work());
			const goneKeys = found.flatMap(({ key, row }) => (row ? [] : [key]));
			await write(
				found.flatMap(({ row }) => (row ? [row] : [])),
				goneKeys,
			);
			return found;
		});
		for (const difference of differences) findings.note(difference);
		findings.counts.repairedCount += differences.length;
	}
}

export async function repairTable(
	session: Session,
	subject: Subject,
	target: SqlTarget,
	options: CompareOptions,
): Promise<Comparison> {
	const reason = await whyNothingIsMended(subject, target);
	if (reason) {
		const result = await compareTable(session, subject, target, options);
		return { ...result, warnings: result.equal ? [] : [`Nothing was repaired: ${reason}`] };
	}
	const { entry, mapping } = subject;
	const findings = new Findings(options.listLimit);
	const source = await openSource(session, subject);
	const { layout } = await defineLayout(target, mapping, source.schema);
	const pair = await Pair.open(subject, source, target, layout);
	const mender = new Mender(pair, entry, findings);
	const rows = await onBoth(async (side) => await pair.hashed[side].count());
	const stay = await whyExtraRowsStay(subject, target, layout);
	if (rows.target === 0) await mender.load();
	else {
		for await (const suspects of suspectsOf(pair, rows)) {
			if (suspects.side === 'source' || !stay) await mender.mend(suspects);
			else for (const extra of await differencesIn(pair, suspects)) findings.note(extra);
		}
	}
	if (stay && findings.counts.extraCount > 0)
		findings.warnings.push(`Extra rows were kept: ${stay}`);
	const result = findings.result(subject, pair, rows);
	const { equal, finishedAt, repairedCount } = result;
	if (entry)
		await saveVerdict(target, entry, { equal, finishedAt, repairedCount }, { repaired: equal });
	return result;
}
