import { escapeLike } from '../../../catalog/list';
import type { TableName } from '../../../catalog/table';
import { HanaCode, HanaError, hasCode } from '../../../driver/error';
import type { Session, SqlRow } from '../../../driver/session';
import { qualify } from '../../../sql/identifier';
import * as ddl from './ddl';
import { desire } from './desire';
import { inspect } from './inspect';
import { type Capture, type CaptureSession, shapeOf } from './model';
import { EVENTS, logTable, PREFIX } from './names';

/** No capture's id holds a `$`. The connection and the second of the run follow it. */
const STEM = `${PREFIX}CHECK$`;
const RUN = /^(\d+)\$(\d+)\$/;
/** HANA can keep a dead client's connection, or give its number to another. */
const LONGEST_RUN_SECONDS = 600;

/** What a run may create, dependents first. Triggers and indexes go with their table. */
const KINDS = ['SCHEDULER JOB', 'PROCEDURE', 'TABLE', 'SEQUENCE'];

/** In a template it is the qualified name. */
export interface ScratchName extends TableName {
	toString(): string;
}

export interface ScratchCapture {
	capture: Capture;
	/** Qualified. It keeps the images of the table's first column in O1 and N1, and so on. */
	log: string;
}

export const isSqlError = (error: unknown): error is HanaError =>
	error instanceof HanaError && error.kind === 'sql';

/** Throwaway objects in the capture schema, named so that any later run can find and drop them. */
export class Scratch implements CaptureSession {
	private count = 0;

	private constructor(
		readonly session: Session,
		readonly schema: string,
		private readonly prefix: string,
	) {}

	static async open({ session, schema }: CaptureSession): Promise<Scratch> {
		const { rows } = await session.query('SELECT CURRENT_CONNECTION FROM "SYS"."DUMMY"');
		return new Scratch(session, schema, `${STEM}${rows[0][0]}$${now()}$`);
	}

	name(): ScratchName {
		const name = { schema: this.schema, name: this.prefix + ++this.count };
		return { ...name, toString: () => qualify(name) };
	}

	async run(...statements: string[]): Promise<void> {
		for (const sql of statements) await this.session.execute(sql);
	}

	async rows(sql: string, values?: SqlRow): Promise<SqlRow[]> {
		return (await this.session.query(sql, values)).rows;
	}

	async table(columns = 'ID INTEGER PRIMARY KEY, V INTEGER', clauses = ''): Promise<ScratchName> {
		const table = this.name();
		await this.run(`CREATE COLUMN TABLE ${table} (${columns}) ${clauses}`);
		return table;
	}

	/** The log, sequence and triggers that a real table would get, with no row in the control tables. */
	async capture(
		{ schema, name }: TableName,
		choices: { excluded?: string[]; sequenceCache?: number } = {},
	): Promise<ScratchCapture> {
		const actual = await inspect(this, { schema, name });
		const id = name.slice(PREFIX.length);
		const capture = { ...(desire(actual, { action: 'install', ...choices }) as Capture), id };
		await this.run(
			ddl.createSequence(schema, capture, 1),
			ddl.createLog(schema, id, shapeOf(capture).columns),
			ddl.createIndex(schema, id),
			...EVENTS.map((event) => ddl.createTrigger(schema, capture, event)),
		);
		return { capture, log: logTable(schema, id) };
	}

	/** Drops the objects of this run and of runs that have died. Returns how many HANA would not drop. */
	async clear(session = this.session): Promise<number> {
		const objects: Array<[kind: string, name: string]> = [];
		for (const kind of KINDS) {
			for (const name of await this.namesOf(session, kind)) objects.push([kind, name]);
		}
		// After the objects, so that a run which has just begun is not taken for dead.
		const { rows } = await session.query('SELECT "CONNECTION_ID" FROM "SYS"."M_CONNECTIONS"');
		const connections = rows.flat().map(String);
		const isOver = (name: string): boolean => {
			const [, connection, second] = RUN.exec(name.slice(STEM.length)) ?? [];
			if (connection === undefined) return false;
			return !connections.includes(connection) || now() - Number(second) > LONGEST_RUN_SECONDS;
		};
		let left = 0;
		for (const [kind, name] of objects) {
			const isOwn = name.startsWith(this.prefix);
			if (!isOwn && !isOver(name)) continue;
			await session
				.execute(`DROP ${kind} ${qualify({ schema: this.schema, name })}`)
				.catch((error: unknown) => {
					if (!isSqlError(error)) throw error;
					// Another run may be dropping the same leftovers.
					if (isOwn) left++;
				});
		}
		return left;
	}

	private async namesOf(session: Session, kind: string): Promise<string[]> {
		const word = kind.replace(' ', '_');
		const sql = `SELECT "${word}_NAME" FROM "SYS"."${word}S" WHERE "SCHEMA_NAME" = ? AND "${word}_NAME" LIKE ? ESCAPE '!'`;
		return await session.query(sql, [this.schema, `${escapeLike(STEM)}%`]).then(
			({ rows }) => rows.flat() as string[],
			(error: unknown) => {
				// Early revisions of HANA 2.0 have no scheduler.
				if (hasCode(error, HanaCode.invalidTable)) return [];
				throw error;
			},
		);
	}
}

const now = (): number => Math.floor(Date.now() / 1000);
