import { runNode } from '../../fixtures/engine';

let tables = 0;

/** The Write node and plain SQL, on the same tables. */
export function writerOn(hana, driver = 'hdb') {
	const run = (type, parameters, { credential, ...rest } = {}) =>
		runNode({
			type,
			parameters,
			credentials: { sapHanaApi: { ...hana.credential, driver, ...credential } },
			...rest,
		});
	const name = () => `W${++tables}`;
	const writer = {
		name,

		/** Creates a table of these columns and returns its name. */
		async table(columns, ...rows) {
			const table = name();
			await hana.sql(`CREATE COLUMN TABLE ${table} (${columns})`);
			for (const row of rows) await hana.sql(`INSERT INTO ${table} VALUES (${row})`);
			return table;
		},

		/** `more` holds the node's other parameters, and `onError`, `credential`, `input`, `signal` and `node`. */
		write(table, items, { onError, credential, input, signal, node, ...parameters } = {}) {
			const locator = { __rl: true, mode: 'name', value: table };
			const settings = { items, input, onError, credential, signal, ...node };
			return run('sapHanaWrite', { table: locator, ...parameters }, settings);
		},

		/** Writes from files, each given as its text or bytes. */
		load(table, files, more = {}) {
			const input = [files].flat().map((content) => ({
				json: {},
				binary: {
					data: { data: Buffer.from(content).toString('base64'), fileName: 'f', mimeType: '' },
				},
			}));
			return writer.write(table, undefined, { source: 'file', input, ...more });
		},

		/** The table's rows as the Query node gives them. */
		async read(table, order = '1') {
			const { items, error } = await run('sapHanaQuery', {
				sql: `SELECT * FROM "${table}" ORDER BY ${order}`,
			});
			if (error) throw error;
			return items;
		},

		async ids(table) {
			return (await hana.sql(`SELECT ID FROM "${table}" ORDER BY ID`)).map(({ ID }) => ID);
		},

		/** From column name to type. Empty when there is no such table. */
		async types(table) {
			const columns = await hana.sql(
				`SELECT COLUMN_NAME N, DATA_TYPE_NAME T, LENGTH L, SCALE S FROM SYS.TABLE_COLUMNS
				WHERE SCHEMA_NAME = ? AND TABLE_NAME = ? ORDER BY POSITION`,
				[hana.schema, table],
			);
			const size = ({ T, L, S }) => {
				if (T === 'DECIMAL' && S !== null) return `(${L},${S})`;
				return T === 'NVARCHAR' ? `(${L})` : '';
			};
			return Object.fromEntries(columns.map((column) => [column.N, column.T + size(column)]));
		},
	};
	return writer;
}

export const numbered = (count, more = () => ({})) =>
	Array.from({ length: count }, (_, id) => ({ id, ...more(id) }));

export const range = (count) => Array.from({ length: count }, (_, id) => id);
