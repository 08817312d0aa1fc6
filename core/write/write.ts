import { findTable, requireTable } from '../catalog/lookup';
import { resolveSchema } from '../catalog/schema';
import type { Table } from '../catalog/table';
import type { Session } from '../driver/session';
import { InputError } from '../errors';
import { checkRows } from './check';
import type { CheckedRows } from './check';
import { ensureTable, widenColumns } from './ensure';
import { isRepeatable, Load } from './load';
import type { Committed, Interruption } from './load';
import { isColumnOf } from './match';
import { openParts } from './parts';
import type { Part } from './parts';
import { planWrite } from './plan';
import type { Plan } from './plan';
import { reconnecting } from './reconnect';
import type { SessionLender } from './reconnect';
import { CREATING } from './request';
import type { WriteRequest } from './request';
import { refuseTruncated } from './row';
import type { RowError } from './row';

export interface WriteReport extends Committed {
	/** Absent when there was nothing to write, or the write failed before it was planned. */
	plan?: Plan;
	/** As found or made; in a preview, as it would be. */
	table?: Table;
	parts: Part[];
	checked?: CheckedRows;
	/** Rows that failed the check, whether that ended the write or not. */
	unfit: RowError[];
	stop?: Interruption;
	created: boolean;
	added: string[];
	widened: string[];
}

/** One write to one table, in two steps. Neither throws: what ends the write is in the report. */
export class TableWrite {
	readonly report: WriteReport;

	/** With the report of an earlier try at the same input, it sends only what that one did not commit. */
	constructor(
		private readonly connection: SessionLender,
		private readonly request: WriteRequest,
		earlier?: WriteReport,
	) {
		const committed = { written: 0, affected: 0, deleted: 0, setAside: [] };
		const defined = { created: false, added: [], widened: [] };
		this.report = { ...committed, ...defined, parts: [], unfit: [], ...earlier };
		const { stop, plan } = this.report;
		const staysInDoubt = stop?.outcomeUnknown && plan && !isRepeatable(request, plan.target);
		if (!staysInDoubt) this.report.stop = undefined;
	}

	/** Plans the write and checks every row, without changing anything. */
	async check(): Promise<void> {
		const { connection, request, report } = this;
		if (report.stop) return;
		this.refuse([]);
		await this.unlessStopped(async () => {
			if (request.operation === 'replace')
				for (const row of request.rows) refuseTruncated(row.fields);
			const existing = await reconnecting(connection, async (s) => await locate(s, request));
			const found = typeof existing === 'string' ? undefined : existing;
			report.table = found;
			report.parts = await openParts(request, isColumnOf(request, found), connection.signal);
			await this.fit(existing);
			if (request.operation === 'replace' && !report.plan) throw nothingToReplaceWith();
		});
	}

	/** DDL runs only for rows that fit, so a refused input leaves no table or column behind. */
	async apply(): Promise<void> {
		const { request, report } = this;
		if (request.preview || !report.checked?.count) return;
		await this.unlessStopped(async () => await this.define());
		await this.unlessStopped(async () => {
			const { plan, checked } = report as Required<WriteReport>;
			report.stop = await new Load(request, plan.target, checked, report).run(this.connection);
		});
	}

	private async unlessStopped(step: () => Promise<void>): Promise<void> {
		if (this.report.stop) return;
		await step().catch((error: unknown) => {
			this.report.stop = { error };
		});
	}

	private async fit(existing: Table | string): Promise<void> {
		const { request, report } = this;
		report.plan = await planWrite(request, existing, report.parts);
		if (!report.plan) return;
		if (request.preview) report.table = report.plan.target.table;
		report.checked = await checkRows(request, report.plan, report.parts);
		this.refuse(report.checked.bad, report.checked.tooManyBad);
	}

	private refuse(bad: RowError[], tooMany = false): void {
		const { request, report } = this;
		report.unfit = [...request.unreadable, ...bad];
		if (report.unfit.length === 0 || (request.transactions === 'setAside' && !tooMany)) return;
		report.stop = { error: report.unfit[0] };
	}

	private async define(): Promise<void> {
		const { connection, request, report } = this;
		const { wanted, target, ddl } = report.plan as Plan;
		if (ddl.length === 0) return;
		const ensure = async (session: Session) => {
			const { table, created, added } = await ensureTable(session, wanted, request.evolveSchema);
			report.table = table;
			report.created ||= created;
			report.added = [...report.added, ...added];
			return table;
		};
		const widen = async (): Promise<void> => {
			const { widened } = report.plan as Plan;
			if (widened.length === 0 || report.stop) return;
			await reconnecting(connection, async (s) => await widenColumns(s, wanted, widened));
			report.widened = [...report.widened, ...widened.map(({ name }) => name)];
		};
		await widen();
		const table = await reconnecting(connection, ensure);
		if (structureOf(table) === structureOf(target.table)) return;
		// Where another execution was faster, the rows must fit its table.
		await this.fit(table);
		await widen();
	}
}

const nothingToReplaceWith = (): InputError =>
	new InputError(
		'Replace is refused: the input has no rows',
		'To empty a table on purpose, run DELETE in SAP HANA Execute.',
	);

/** The table, or the schema in which it may be created. */
async function locate(session: Session, request: WriteRequest): Promise<Table | string> {
	if (!CREATING.includes(request.operation) || request.table.trim() === '') {
		return await requireTable(session, request.schema, request.table);
	}
	const table = await findTable(session, request.schema, request.table);
	if (table) return table;
	const schema = await resolveSchema(session, request.schema);
	if (request.createTable) return schema;
	throw new InputError(
		`The table "${request.table}" was not found in the schema "${schema}", and the option "Create Table" is off`,
		'Turn on "Create Table", or check both names. HANA hides what the user has no privilege on.',
	);
}

const structureOf = ({ name, columns, primaryKey }: Table): string =>
	JSON.stringify([
		name,
		primaryKey,
		columns.map((c) => [c.name, c.type, c.nullable, c.defaultValue === undefined, c.generated]),
	]);
