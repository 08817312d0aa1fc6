import { fullName } from '../../catalog/table';
import type { Session } from '../../driver/session';
import type { Batch, CopyPlan, Observed, Source } from '../../pipeline/source';
import { pause } from '../../retry';
import type { TablePart } from './partitions';
import { isDelivered, leftOutColumns, requireReadable } from './readable';
import { type Reading, TableReader } from './reader';
import { checkKey, checkSettings, refuseMasked, requireKey } from './refusals';
import { choose, select, type Selection } from './selection';
import type { TableSettings } from './settings';

export const leftOutNotice = (table: string, columns: string): string =>
	`Columns of ${table} that are left out because triggers cannot read their type: ${columns || 'none'}`;

/** A table or view for Full Copy on Every Run. HANA is only read, and there is no cursor. */
export class TableSource implements Source<null, TablePart> {
	name: string;
	/** Of the settings, as `select` last found them. */
	digest = '';
	private reader!: TableReader;
	private leftOut = '';
	private startedAt = 0;

	constructor(
		private readonly reading: Reading,
		private readonly chosen: TableSettings,
	) {
		this.name = chosen.name;
	}

	/** Refuses at activation what no copy could deliver. */
	async check(session: Session, keyPurpose?: string): Promise<void> {
		const selection = await this.select(session);
		await checkSettings(session, selection, this.chosen);
		requireKey(selection, keyPurpose);
		await checkKey(session, selection);
	}

	async observe(): Promise<Observed<null>> {
		const selection = await this.reading.copiers.use(async (session) => await this.select(session));
		// A copy that is cut off resumes only while the columns are the same.
		return { tables: [selection.table], selection: selection.table.description };
	}

	async head(): Promise<null> {
		this.startedAt = Date.now();
		return null;
	}

	async planCopy(): Promise<CopyPlan<TablePart>> {
		return await this.reader.planCopy();
	}

	copy(part: TablePart, signal: AbortSignal): AsyncIterable<Batch<TablePart>> {
		return this.reader.copy(part, signal);
	}

	async wait(signal: AbortSignal): Promise<void> {
		const due = this.startedAt + this.reading.settings.pollIntervalMs;
		await pause(Math.max(due - Date.now(), 0), signal);
	}

	/** Reads the catalog. Copies take what it finds from then on. */
	async select(session: Session): Promise<Selection> {
		const { settings, workflow } = this.reading;
		const table = await requireReadable(session, settings.schema, this.chosen.name, {
			forCapture: false,
		});
		this.name = fullName(table);
		const leftOut = leftOutColumns(table).join(', ');
		if (leftOut !== this.leftOut) workflow.log('warn', leftOutNotice(this.name, leftOut));
		this.leftOut = leftOut;
		const choice = await choose(session, table, this.chosen, settings);
		const available = { ...table, columns: table.columns.filter(isDelivered) };
		const selection = select(table, available, choice, settings);
		await refuseMasked(session, table, selection);
		this.digest = choice.digest;
		this.reader = new TableReader(this.reading, selection, this.chosen);
		return selection;
	}
}
