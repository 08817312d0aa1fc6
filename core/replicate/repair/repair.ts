import type { Session, SqlRow } from '../../driver/session';
import { compareTable, type CompareOptions } from '../compare/compare';
import { differencesIn } from '../compare/differences';
import { Findings, type Comparison } from '../compare/findings';
import { onBoth, openSource, Pair, type Subject } from '../compare/pair';
import { suspectsOf, type Suspects } from '../compare/suspects';
import { defineLayout } from '../sql/layout';
import { saveVerdict, type LedgerEntry } from '../sql/ledger';
import { hold } from '../sql/replica';
import type { SqlTarget } from '../sql/target';
import { whyExtraRowsStay, whyNothingIsMended } from './caution';

const LOAD_PAGE = { rows: 5000, bytes: 2 ** 23 };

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
		const { pair, findings } = this;
		let after: SqlRow | undefined;
		do {
			const page = await hold(pair.target, this.entry, pair.layout, async (write) => {
				const read = await pair.source.page(after, LOAD_PAGE);
				await write(
					read.map(({ row }) => row),
					[],
				);
				return read;
			});
			for (const { row } of page) findings.note({ kind: 'missing', key: pair.keyOf(row) });
			findings.counts.repairedCount += page.length;
			after = page.at(-1)?.key;
		} while (after);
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
