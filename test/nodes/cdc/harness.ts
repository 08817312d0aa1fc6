import { closeAllPools } from '../../../core/driver/database';
import { activate, runNode } from '../../fixtures/engine';
import { useHana } from '../../fixtures/hana';
import { startRelay } from '../../fixtures/network';
import { until } from '../../fixtures/until';

export const ORDERS = 'ID INTEGER PRIMARY KEY, STATUS NVARCHAR(10), QTY INTEGER';

/** For a run that does not end. */
export const never = new Promise(() => undefined);

const locator = (value) => ({ __rl: true, mode: 'name', value });

/** `insert 1`, `copyEnd`: enough to compare a stream at a glance. */
export const brief = (events) =>
	events.map(({ op, key }) => (key ? `${op} ${Object.values(key).join('/')}` : op));

/** What a consumer that upserts by key would hold, ordered by ID. */
export function replay(events) {
	const rows = new Map();
	for (const { op, key, after } of events) {
		if (op === 'copyStart') rows.clear();
		else if (op === 'delete') rows.delete(JSON.stringify(key));
		else if (after) rows.set(JSON.stringify(key), after);
	}
	return [...rows.values()].sort((a, b) => a.ID - b.ID);
}

/** Tables, triggers and CDC Admin runs for one test file. What a test starts ends with it. */
export function useCdc() {
	const hana = useHana();
	let count = 0;
	const open = [];
	afterEach(async () => {
		for (const one of open.splice(0).reverse()) await one.close();
	});
	afterAll(closeAllPools);

	async function table(columns = ORDERS, rows = []) {
		const name = `T${++count}`;
		await hana.sql(`CREATE COLUMN TABLE ${name} (${columns})`);
		if (rows.length > 0)
			await hana.sql(`INSERT INTO ${name} VALUES (${rows[0].map(() => '?')})`, rows);
		return name;
	}

	/** The checkpoint key is the first table's name unless the options say otherwise. */
	async function start(
		tables,
		{ options, settings, runMode, credential, schema, detectBy, deliver, ...rest } = {},
	) {
		const names = [tables].flat();
		const active = await activate({
			type: 'sapHanaCdcTrigger',
			credentials: { sapHanaApi: { ...hana.credential, ...credential } },
			parameters: {
				schema: locator(schema ?? hana.schema),
				tables: names,
				detectBy,
				deliver,
				runMode: runMode ?? 'changesOnly',
				tableSettings: settings ? { values: [settings].flat() } : {},
				options: { pollInterval: 0.1, checkpointKey: names[0], ...options },
			},
			...rest,
		});
		open.push(active);
		const waitFor = (condition) =>
			until(condition, undefined, () => active.events.length).catch((error) => {
				const seen = [
					brief(active.events.slice(-20)),
					active.failures.map(String),
					active.logs.slice(-9),
				];
				throw new Error(`${error.message}\n${JSON.stringify(seen, null, 1)}`);
			});
		return Object.assign(active, {
			waitFor,
			/** Waits for an event such as `insert 1`, and returns all so far in that form. */
			async seen(last) {
				await waitFor(() => brief(active.events).includes(last));
				return brief(active.events);
			},
			failure: (index = 0) => waitFor(() => active.failures[index]),
			logged: (pattern) => waitFor(() => active.logs.find((line) => pattern.test(line))),
		});
	}

	const tryAdmin = (operation, tables, { credential, onError, schema, ...parameters } = {}) =>
		runNode({
			type: 'sapHanaCdcAdmin',
			credentials: { sapHanaApi: { ...hana.credential, ...credential } },
			parameters: {
				operation,
				schema: locator(schema ?? hana.schema),
				tables: [tables].flat(),
				...parameters,
			},
			onError,
		});

	/** The first output item. A failure throws. */
	async function admin(...args) {
		const { items, error } = await tryAdmin(...args);
		if (error) throw Object.assign(new Error(), error);
		return items[0];
	}

	/** The names of a table's capture objects, without prefix and hash: LOG, SEQ, I1 and so on. */
	async function objects(name, schema = hana.schema) {
		const kinds = { TABLES: 'TABLE', SEQUENCES: 'SEQUENCE', TRIGGERS: 'TRIGGER' };
		const queries = Object.entries(kinds).map(
			([view, kind]) =>
				`SELECT ${kind}_NAME AS NAME FROM SYS.${view} WHERE SCHEMA_NAME = '${schema}'`,
		);
		return (await hana.admin.sql(queries.join(' UNION ALL ')))
			.map(({ NAME }) => String(NAME))
			.filter((object) => object.startsWith(`N8N_CDC_${name}_`))
			.map((object) => object.split('_').at(-1))
			.sort();
	}

	async function relay() {
		const started = await startRelay(hana.credential);
		open.push(started);
		return Object.assign(started, { credential: { host: started.host, port: started.port } });
	}

	/** A connection in an open transaction. */
	async function transaction(sql) {
		const connection = await hana.connect();
		open.push(connection);
		await connection.begin();
		await connection.sql(sql);
		return connection;
	}

	return {
		hana,
		sql: (text, values) => hana.sql(text, values),
		insert: (name, id, status = 'NEW') =>
			hana.sql(`INSERT INTO ${name} (ID, STATUS) VALUES (${id}, '${status}')`),
		rows: (name) => hana.sql(`SELECT * FROM ${name} ORDER BY ID`),
		/** Waits until the checkpoint of the table's first subscriber has passed all its changes. */
		caughtUp: (name) =>
			until(async () => (await admin('status', name)).subscribers[0].pendingChanges === 0),
		subscriber: async (name) => (await admin('status', name)).subscribers[0],
		...{ table, start, admin, tryAdmin, objects, relay, transaction },
	};
}

export const numbered = (count) => Array.from({ length: count }, (_, at) => [at + 1, 'NEW', at]);
