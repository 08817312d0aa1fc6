import type { Prepared, Reply, Rows } from '../adapter';
import type { Parameter, SqlRow, SqlValue } from '../session';
import { parameterOf, StatementKind } from '../wireType';
import { promised, type NativeResultSet, type NativeStatement } from './library';
import { NativeRows, typeOf, type DriverCall } from './rows';

const DIRECTIONS = ['in', 'in', 'out', 'inout'] as const;
/** The driver converts a whole batch on the event loop. */
const BATCH_VALUES = 50_000;

export class HanaClientStatement implements Prepared {
	readonly parameters: Parameter[];
	readonly isQuery: boolean;
	readonly batchLimit: number;
	private readonly kind: number;

	constructor(
		private readonly attempt: DriverCall,
		private readonly native: NativeStatement,
	) {
		this.kind = native.functionCode();
		this.isQuery = StatementKind.isQuery(this.kind);
		this.parameters = native
			.getParameterInfo()
			.map((field) => parameterOf(field.name, typeOf(field), DIRECTIONS[field.direction]));
		this.batchLimit = Math.ceil(BATCH_VALUES / Math.max(this.parameters.length, 1));
	}

	async execute(values: SqlRow): Promise<Reply> {
		const hasResults = this.isQuery || StatementKind.isCall(this.kind);
		return await this.attempt(
			async () => await (hasResults ? this.query(values) : this.change(values)),
		);
	}

	async executeBatch(rows: SqlRow[]): Promise<number[]> {
		await this.attempt(async () => await promised((done) => this.native.execBatch(rows, done)));
		return this.native.getRowStatus();
	}

	async drop(): Promise<void> {
		await this.attempt(async () => await promised((done) => this.native.drop(done)));
	}

	private async change(values: SqlRow): Promise<Reply> {
		const count = await promised<number | undefined>((done) => this.native.exec(values, done));
		return {
			rowsAffected: StatementKind.isChange(this.kind) ? (count ?? 0) : 0,
			outValues: [],
			redefines: StatementKind.isDefinition(this.kind),
			nextResult: async () => undefined,
		};
	}

	private async query(values: SqlRow): Promise<Reply> {
		const results = await promised<NativeResultSet | undefined>((done) =>
			this.native.execQuery(values, done),
		);
		const outValues: SqlRow = [];
		for (const [index, { direction }] of this.parameters.entries()) {
			if (direction === 'in') continue;
			outValues.push(
				await promised<SqlValue>((done) => this.native.getParameterValue(index, done)),
			);
		}
		return { rowsAffected: 0, outValues, redefines: false, nextResult: this.resultsIn(results) };
	}

	/** One ResultSet object steps through all the results of a call. */
	private resultsIn(native?: NativeResultSet): () => Promise<Rows | undefined> {
		let hasMore = native !== undefined && native.getColumnCount() > 0;
		const advance = async (): Promise<void> => {
			hasMore = !this.isQuery && (await promised<boolean>((done) => native!.nextResult(done)));
			if (!hasMore) await promised((done) => native!.close(done));
		};
		return async () => (hasMore ? new NativeRows(this.attempt, native!, advance) : undefined);
	}
}
