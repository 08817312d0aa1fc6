import { columnsOf, eventsOf } from '../../fixtures/changeEvents';
import { runNode } from '../../fixtures/engine';
import { createPostgres } from '../../fixtures/hana';
import { openLakeReader } from '../../fixtures/lakeReader';
import { createMySql } from '../../fixtures/mysql';
import { startRelay } from '../../fixtures/network';
import { startS3 } from '../../fixtures/s3';

/** The SQL targets, and every sink. A new one joins its list and gets a branch in `openTarget`. */
export const TARGETS = ['postgres', 'mysql', 'hana'];
export const SINKS = [...TARGETS, 's3'];

async function openLake() {
	const s3 = await startS3();
	const reader = await openLakeReader(s3);
	const close = async () => await s3.close().finally(reader.close);
	return { credentialType: 'sapHanaS3TargetApi', credential: s3.credential, s3, reader, close };
}

async function openTarget(hana, kind) {
	if (kind === 's3') return await openLake();
	if (kind === 'postgres') {
		const { credential, sql, close } = await createPostgres();
		const tables = `SELECT upper(tablename) AS "NAME" FROM pg_tables WHERE schemaname = 'public'`;
		const comments = `SELECT col_description(attrelid, attnum) AS "C" FROM pg_attribute
			WHERE attrelid = $1::regclass AND attnum > 0 ORDER BY attnum`;
		const locked =
			"SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
		const waiting = async () => (await sql(locked)).map(({ pid }) => pid);
		const credentialType = 'sapHanaPostgresTargetApi';
		return { credentialType, credential, sql, close, waiting, tables, comments };
	}
	if (kind === 'mysql') {
		const of = 'WHERE TABLE_SCHEMA = DATABASE()';
		const tables = `SELECT upper(TABLE_NAME) AS "NAME" FROM information_schema.TABLES ${of}`;
		const comments = `SELECT COLUMN_COMMENT AS "C" FROM information_schema.COLUMNS
			${of} AND TABLE_NAME = lower(?) ORDER BY ORDINAL_POSITION`;
		return { credentialType: 'sapHanaMySqlTargetApi', ...(await createMySql()), tables, comments };
	}
	const credential = await hana.createUser();
	const { sql } = await hana.connect(credential);
	const tables = 'SELECT TABLE_NAME AS NAME FROM SYS.TABLES WHERE SCHEMA_NAME = CURRENT_SCHEMA';
	const comments = `SELECT COMMENTS AS C FROM SYS.TABLE_COLUMNS
		WHERE SCHEMA_NAME = CURRENT_SCHEMA AND TABLE_NAME = ? ORDER BY POSITION`;
	const waiting = async () => await hana.admin.sql('SELECT 1 FROM SYS.M_BLOCKED_TRANSACTIONS');
	return { credentialType: 'sapHanaTargetApi', credential, sql, waiting, tables, comments };
}

export const COLUMNS = 'ID INTEGER PRIMARY KEY, NAME NVARCHAR(20), QTY INTEGER';
let tableCount = 0;

/** A source on the stand-in and an empty target of one kind. Unquoted names work on both kinds. */
export function useRig(hana, kind) {
	const relays = [];
	const rig = {
		target: undefined,

		/** Gives a new table's name and makers of its events. The source does not hold it. */
		events(columns = COLUMNS, key = ['ID'], described = {}) {
			const name = `T${++tableCount}`;
			return {
				name,
				...eventsOf(hana.schema, name, { columns: columnsOf(columns), key, ...described }),
			};
		},

		/** The same, for a table that is created in the source too. */
		async table(columns = COLUMNS, key = ['ID']) {
			const table = rig.events(columns, key);
			await hana.sql(`CREATE COLUMN TABLE ${table.name} (${columns})`);
			return table;
		},

		/** `target` and `source` change the credentials; Apply Changes gets no source credential unless asked. */
		node(parameters = {}, { target = {}, source = parameters.operation && {}, ...more } = {}) {
			const credentials = {
				[rig.target.credentialType]: { ...rig.target.credential, ...target },
				...(source && { sapHanaApi: { ...hana.credential, ...source } }),
			};
			const type = 'sapHanaReplicate';
			return { type, parameters: { target: kind, ...parameters }, credentials, ...more };
		},

		run: async (items, parameters?, more?) =>
			await runNode({ ...rig.node(parameters, more), items }),

		/** A relay in front of the target for one test, and the credential fields that lead through it. */
		async relay() {
			const relay = await startRelay(rig.target.credential);
			relays.push(relay);
			return { relay, target: { host: relay.host, port: relay.port } };
		},

		/** A run that must succeed. Gives its first output item. */
		async apply(...args) {
			const { error, items } = await rig.run(...args);
			if (error) throw new Error(error.message);
			return items[0];
		},

		/** A run that must fail. Gives its error's message and hint. */
		async refuse(...args) {
			const { error } = await rig.run(...args);
			if (!error) throw new Error('The run succeeded');
			return `${error.message} ${error.description}`;
		},

		async applyAll(runs, parameters?) {
			let last;
			for (const run of runs) last = await rig.apply(run, parameters);
			return last;
		},

		sql: async (text, values?) => await rig.target.sql(text, values),

		/** The target's rows as arrays, in the order of their first column. */
		async rows(table, columns = '*') {
			if (kind === 's3') {
				await rig.createView(table);
				return await rig.target.reader.sql(`SELECT ${columns} FROM ${table} ORDER BY 1`);
			}
			return (await rig.sql(`SELECT ${columns} FROM ${table} ORDER BY 1`)).map(Object.values);
		},

		/** Runs in DuckDB the view that Preview gives for a table on S3. */
		async createView(table, parameters = {}) {
			const items = [eventsOf(hana.schema, table).insert({ ID: 1 })];
			const preview = await rig.apply(items, { ...parameters, operation: 'preview' });
			await rig.target.reader.fetch(preview.location);
			await rig.target.reader.sql(preview.sql);
			return preview;
		},

		comments: async (table) => (await rig.sql(rig.target.comments, [table])).map(({ C }) => C),

		tables: async () => (await rig.sql(rig.target.tables)).map(({ NAME }) => NAME),
	};
	beforeAll(async () => void (rig.target = await openTarget(hana, kind)));
	afterEach(async () => await Promise.all(relays.splice(0).map((relay) => relay.close())));
	afterAll(async () => await rig.target?.close?.());
	return rig;
}

export const row = (ID, NAME = `n${ID}`, QTY = ID) => ({ ID, NAME, QTY });

export const entries = (...values) => ({ values });

export const COPY_NEEDED = /^A new full copy is needed of /;

export const UNDECIDED = /^The target table .* Did Not Bring to Keep, or to Remove/;
