import { desire } from '../../../core/sources/log/capture/desire';
import { withoutCapture } from '../../../core/sources/log/capture/inspect';
import { plan } from '../../../core/sources/log/capture/plan';
import { parseType } from '../../../core/sql/type';

const SOURCE = { schema: 'APP', name: 'ORDERS' };

export const column = (name, type) => ({ name, type: parseType(type), nullable: true });

/** A catalog in memory that runs the planner's statements, so that any of them can be the last. */
export class Catalog {
	actual = withoutCapture({
		tableName: SOURCE,
		table: {
			...SOURCE,
			kind: 'table',
			oid: '1',
			primaryKey: ['ID'],
			columnIds: ['ID', 'NOTE', 'QTY'].map((name) => [name, name]),
			ranges: [],
			truncatedAt: '',
			columns: [column('ID', 'INTEGER'), column('NOTE', 'NVARCHAR(10)'), column('QTY', 'INTEGER')],
		},
	});
	cache = 0;
	lastId = 0;
	/** Called after each statement. */
	check = () => undefined;

	static installed() {
		const catalog = new Catalog();
		catalog.converge('install');
		return catalog;
	}

	/** Returns what it ran, as `CREATE TRIGGER D1` and the like. It crashes after `limit` statements. */
	converge(action, { limit = Infinity, ...choices } = {}) {
		const ran = [];
		while (ran.length < 100) {
			const desired = desire(structuredClone(this.actual), { action, ...choices });
			const steps = desired ? plan('CDC', desired, this.actual) : [];
			if (steps.length === 0) return ran;
			for (const { sql } of steps) {
				if (ran.length === limit) return ran;
				ran.push(this.run(sql, desired));
				this.check();
			}
		}
		throw new Error(`The plan does not end: ${ran.slice(-10)}`);
	}

	run(sql, desired) {
		const { actual } = this;
		const [, verb, name] = /^([A-Z ]+) "CDC"\."(\w+)"/.exec(sql);
		const suffix = name.split('_').at(-1);
		if (suffix === 'SUBSCRIPTIONS') return 'release subscriptions';
		if (suffix === 'FORMAT') return 'raise format';
		if (suffix === 'CAPTURES') return this.save(verb, sql, desired);
		const images = sql.match(/(?<=")[ON]\d+(?=")/g) ?? [];
		const exists = {
			LOG: actual.logColumns.length > 0,
			IX: actual.hasIndex,
			SEQ: actual.hasSequence,
		}[suffix];
		expect(exists ?? actual.triggers.some((one) => one.name === name)).toBe(
			!verb.startsWith('CREATE'),
		);
		if (verb.endsWith('SEQUENCE')) {
			actual.hasSequence = verb !== 'DROP SEQUENCE';
			this.cache = Number(/CACHE (\d+)/.exec(sql)?.[1] ?? 1);
		} else if (verb === 'CREATE INDEX') actual.hasIndex = true;
		else if (verb === 'DROP TABLE') Object.assign(actual, { logColumns: [], hasIndex: false });
		else if (verb.endsWith('TABLE')) actual.logColumns.push(...images);
		else if (verb === 'DROP TRIGGER') this.dropTriggers((one) => one.name === name);
		else {
			expect(actual.logColumns).toEqual(expect.arrayContaining(images));
			expect(actual.hasSequence).toBe(true);
			actual.triggers.push({
				name,
				id: String(++this.lastId),
				onTable: true,
				valid: true,
				enabled: true,
			});
		}
		return suffix.length === 2 && suffix !== 'IX' ? `${verb} ${suffix}` : verb;
	}

	save(verb, sql, desired) {
		const state = /'(installing|active|suspended|removing)'/.exec(sql)?.[1];
		const revision = (this.actual.stored?.revision ?? 0) + 1;
		expect(verb === 'INSERT INTO').toBe(revision === 1);
		this.actual.stored = state && { ...desired, state, revision };
		return state ?? 'forget';
	}

	dropTriggers(which) {
		this.actual.triggers = this.actual.triggers.filter((one) => !which(one));
	}

	/** The first letters of the events that are being logged. */
	get logged() {
		const working = this.actual.triggers.filter((one) => one.onTable && one.enabled);
		return [...new Set(working.map(({ name }) => name.split('_').at(-1)[0]))].sort().join('');
	}
}

const eachTrigger = (fields) => (catalog) =>
	catalog.actual.triggers.forEach((one) => Object.assign(one, fields));
const invalidate = eachTrigger({ valid: false });
const retype = (name, type) => (catalog) => {
	const found = catalog.actual.table.columns.find((one) => one.name === name);
	if (found) found.type = parseType(type);
};

/** What can happen to a table behind the capture's back. */
export const MISHAPS = {
	addColumn({ actual: { table } }) {
		table.columns.push(column(`C${table.columns.length}_${table.columns.at(-1).name}`, 'DATE'));
	},
	dropColumn(catalog) {
		const { table } = catalog.actual;
		table.columns = table.columns.filter(({ name }) => name !== 'NOTE');
		invalidate(catalog);
	},
	widenColumn: retype('ID', 'BIGINT'),
	retypeColumn: retype('QTY', 'DECIMAL(9,2)'),
	invalidate,
	disable: eachTrigger({ enabled: false }),
	dropTrigger: (catalog) => catalog.dropTriggers(({ name }) => /_U\d+$/.test(name)),
	dropLog(catalog) {
		Object.assign(catalog.actual, { logColumns: [], hasIndex: false });
		invalidate(catalog);
	},
	dropSequence(catalog) {
		catalog.actual.hasSequence = false;
		invalidate(catalog);
	},
	replaceTrigger(catalog) {
		for (const one of catalog.actual.triggers.slice(0, 1)) one.id = String(++catalog.lastId);
	},
	truncate({ actual: { table } }) {
		table.truncatedAt += '1';
	},
	readdColumn({ actual: { table } }) {
		table.columnIds[2][1] += '+';
	},
	recreateTable(catalog) {
		catalog.actual.table.oid += '1';
		catalog.actual.triggers = [];
	},
	swapTable(catalog) {
		catalog.actual.table.oid += '1';
		eachTrigger({ onTable: false })(catalog);
	},
};
