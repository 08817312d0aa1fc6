import { columnSql, type Table, tableSql } from '../catalog/model';
import { fail } from '../errors';
import { selectAll } from '../syntax/query';
import type {
	CreateTable,
	Ddl,
	MaskChange,
	TableChange,
	TableElements,
} from '../syntax/statements';
import { columnNamed } from '../translate/dml';
import { renamed, translateQuery } from '../translate/query';
import type { Relation } from '../translate/scope';
import { nvarchar } from '../types';
import { type Change, now } from './change';
import {
	addConstraint,
	alterColumn,
	defineColumn,
	dropColumn,
	dropConstraint,
	keyColumns,
	replaceColumn,
} from './columns';
import { changePartitions } from './partitions';
import { switchTriggers } from './triggers';

/** Without statistics PostgreSQL trusts an index, however a table looked a moment ago. */
const STORAGE = 'WITH (autovacuum_analyze_threshold = 2000000000)';

/** LIKE copies a table's columns as they were defined, and its keys. */
function elementsOf(change: Change, ddl: CreateTable, source?: Relation): TableElements {
	if (!source) return ddl;
	const model = ddl.like && change.scope.resolve(ddl.like);
	if (model?.kind === 'table') {
		const nameOf = (id: number) => model.columns.find((column) => column.id === id)!.name;
		const constraints = model.constraints.flatMap(({ kind, columns }) =>
			kind === 'primary' || kind === 'unique' ? { kind, columns: columns.map(nameOf) } : [],
		);
		return {
			columns: model.columns.map((column) => ({ ...column, mask: undefined })),
			constraints,
		};
	}
	const columns = renamed(source, ddl.columnNames).columns.map(({ name, type, required }) => ({
		name,
		type: type.name === 'NULL' ? nvarchar(1) : type,
		nullable: !required,
	}));
	return { columns, constraints: [] };
}

function copySql(table: Table, source: Relation): string {
	const given = table.columns.filter(({ hidden }) => !hidden);
	const written = given.filter(({ generated }) => !generated);
	const values = written.map((column) => `x${given.indexOf(column)}`);
	return `INSERT INTO ${tableSql(table)} (${written.map(columnSql)}) SELECT ${values} FROM (${source.sql}) copied`;
}

function changeMasks(table: Table, masks: MaskChange[] = []): void {
	for (const { column, mask } of masks) replaceColumn(table, columnNamed(table, column), { mask });
}

export function createTable(change: Change, ddl: CreateTable): void {
	const { store, isType, partitioned, comment } = ddl;
	const common = { ...change.newObject('table', ddl.name), store, isType, partitioned, comment };
	const table: Table = { kind: 'table', ...common, columns: [], constraints: [] };
	const query = ddl.like ? selectAll({ kind: 'table', name: ddl.like }) : ddl.query;
	const source = query && translateQuery(change.scope, query);
	const elements = elementsOf(change, ddl, source);
	const columns = elements.columns.map((column) => defineColumn(change, table, column));
	change.sql.push(`CREATE TABLE ${tableSql(table)} (${columns}) ${STORAGE}`);
	for (const constraint of elements.constraints) addConstraint(change, table, constraint);
	changeMasks(table, ddl.masks);
	if (source && ddl.withData) change.sql.push(copySql(table, source));
	for (const id of change.scope.findings.tables) change.lock({ id }, 'ACCESS SHARE');
	change.put(table);
}

function changeColumns(
	change: Change,
	table: Table,
	what: TableChange & { kind: 'add' | 'alter' },
) {
	for (const column of what.columns) {
		if (what.kind === 'alter') alterColumn(change, table, column);
		else {
			const definition = defineColumn(change, table, column);
			change.sql.push(`ALTER TABLE ${tableSql(table)} ADD ${definition}`);
		}
	}
	for (const constraint of what.constraints) addConstraint(change, table, constraint);
}

export function alterTable(
	change: Change,
	{ name, change: what }: Ddl & { kind: 'alterTable' },
): void {
	const table = { ...change.lockedTable(name, 'ALTER') };
	if (what.kind === 'triggers') return switchTriggers(change, table, what.enabled, what.trigger);
	if (what.kind === 'dropColumns')
		for (const column of what.columns) dropColumn(change, table, column);
	else if (what.kind === 'dropConstraint') dropConstraint(change, table, what.name);
	else if (what.kind === 'partition') changePartitions(change, table, what);
	else if (what.kind === 'store') table.store = what.store;
	else if (what.kind === 'masks') changeMasks(table, what.masks);
	else changeColumns(change, table, what);
	change.put(table);
}

export function renameTable(change: Change, { name, to }: Ddl & { kind: 'renameTable' }): void {
	const table = change.lockedTable(name, 'ALTER');
	const place = { schema: to.schema ?? table.schema, name: to.name };
	change.requireFree('table', place);
	change.remove(table);
	change.put({ ...table, ...place });
}

export function renameColumn(change: Change, ddl: Ddl & { kind: 'renameColumn' }): void {
	const table = { ...change.lockedTable(ddl.name, 'ALTER') };
	if (table.columns.some(({ name }) => name === ddl.to)) fail(308, ddl.to);
	replaceColumn(table, columnNamed(table, ddl.column), { name: ddl.to });
	change.put(table);
}

export function truncate(change: Change, { name }: Ddl & { kind: 'truncate' }): void {
	const table = change.lockedTable(name, 'DELETE');
	change.sql.push(`TRUNCATE ${tableSql(table)}`);
	change.put({ ...table, truncated: now() });
}

export function comment(change: Change, { name, column, text }: Ddl & { kind: 'comment' }): void {
	const found = change.scope.own('table', name);
	const object = found?.kind === 'view' ? found : change.existing('table', name);
	change.scope.require('ALTER', object);
	if (column === undefined) return change.put({ ...object, comment: text });
	if (!object.columns.some((it) => it.name === column)) fail(260, column);
	const columns = object.columns.map((it) => (it.name === column ? { ...it, comment: text } : it));
	change.put({ ...object, columns } as typeof object);
}

export function createIndex(change: Change, ddl: Ddl & { kind: 'createIndex' }): void {
	const table = change.lockedTable(ddl.table, 'INDEX');
	const name = { schema: ddl.name.schema ?? table.schema, name: ddl.name.name };
	change.requireFree('index', name);
	const keys = keyColumns(
		table,
		ddl.columns.map((column) => column.name),
	);
	const columns = keys.map(({ id }, at) => ({ id, descending: ddl.columns[at].descending }));
	const id = change.nextId();
	const { owner, created } = table;
	change.put({
		kind: 'index',
		id,
		...name,
		owner,
		created,
		table: table.id,
		unique: ddl.unique,
		columns,
	});
	change.sql.push(
		ddl.unique
			? `ALTER TABLE ${tableSql(table)} ADD CONSTRAINT k${id} UNIQUE (${keys.map(columnSql)}) DEFERRABLE`
			: `CREATE INDEX k${id} ON ${tableSql(table)} (${keys.map((key) => `${columnSql(key)}${key.nullable ? ' NULLS FIRST' : ''}`)})`,
	);
}
