import { BIGINT, INTEGER, lengthOf, NCLOB, scaleOf, TIMESTAMP, typeId } from '../types';
import type { Catalog, Constraint, Index, SchemaObject, Table, TableColumn, View } from './model';
import {
	type Audience,
	flag,
	remembered,
	type SystemState,
	systemView,
	text,
	typed,
	type ViewColumn,
} from './systemView';

const SMALLINT = { name: 'SMALLINT' };

export const audienceOf = ({ owner, id, schema }: SchemaObject): Audience => ({
	owner,
	id,
	schemas: [schema],
});

export const tablesOf = ({ catalog }: SystemState) =>
	catalog.all('table').filter(({ name }) => !name.startsWith('#'));

/** The columns that the views of tables, sequences, procedures and the like begin with. */
export const identity = (prefix: string): Record<string, ViewColumn<SchemaObject>> => ({
	SCHEMA_NAME: text((object) => object.schema),
	[`${prefix}_NAME`]: text((object) => object.name),
	[`${prefix}_OID`]: typed(BIGINT, (object) => object.id),
	CREATE_TIME: typed(TIMESTAMP, (object) => object.created),
});

const tables = systemView('TABLES', tablesOf)(audienceOf, {
	...identity('TABLE'),
	COMMENTS: text((table) => table.comment, 5000),
	IS_COLUMN_TABLE: flag((table) => table.store === 'COLUMN'),
	TABLE_TYPE: text((table) => table.store, 16),
	IS_TEMPORARY: flag(() => false),
	TEMPORARY_TABLE_TYPE: text(() => 'NONE', 10),
	IS_USER_DEFINED_TYPE: flag((table) => table.isType),
	HAS_PRIMARY_KEY: flag(
		(table) => table.store === 'COLUMN' && table.constraints.some(({ kind }) => kind === 'primary'),
	),
	HAS_MASKED_COLUMNS: flag((table) => table.columns.some(({ mask }) => mask)),
	HAS_RECORD_COMMIT_TIMESTAMP: flag(() => false),
});

const recordCount: ViewColumn<Table> = {
	type: BIGINT,
	value: (table) => table.id,
	sql: (id) => `sim.row_count(${id})`,
};
const size = {
	...recordCount,
	sql: (id: string) => `sim.table_size(${id})`,
};

const tableSizes = systemView('M_TABLES', tablesOf)(audienceOf, {
	SCHEMA_NAME: text((table) => table.schema),
	TABLE_NAME: text((table) => table.name),
	RECORD_COUNT: recordCount,
	TABLE_SIZE: size,
	IS_COLUMN_TABLE: flag((table) => table.store === 'COLUMN'),
	TABLE_TYPE: text((table) => table.store, 16),
	IS_PARTITIONED: flag((table) => table.partitioned),
});

const columnTableSizes = systemView('M_CS_TABLES', (state) =>
	tablesOf(state).filter(({ store }) => store === 'COLUMN'),
)(audienceOf, {
	SCHEMA_NAME: text((table) => table.schema),
	TABLE_NAME: text((table) => table.name),
	PART_ID: typed(INTEGER, () => 0),
	MEMORY_SIZE_IN_TOTAL: size,
	RECORD_COUNT: recordCount,
	CREATE_TIME: typed(TIMESTAMP, (table) => table.created),
	LAST_TRUNCATION_TIME: typed(TIMESTAMP, (table) => table.truncated),
	LOADED: text(() => 'FULL', 10),
});

const rowTableSizes = systemView('M_RS_TABLES', (state) =>
	tablesOf(state).filter(({ store }) => store === 'ROW'),
)(audienceOf, {
	SCHEMA_NAME: text((table) => table.schema),
	TABLE_NAME: text((table) => table.name),
	RECORD_COUNT: recordCount,
});

const rangeRows = remembered((table: Table) =>
	(table.partitioned?.ranges ?? []).map((range, at) => ({ table, range, at })),
);

const partitions = systemView('TABLE_PARTITIONS', (state) =>
	rangeRows(tablesOf(state), state.catalog),
)(({ table }) => audienceOf(table), {
	SCHEMA_NAME: text(({ table }) => table.schema),
	TABLE_NAME: text(({ table }) => table.name),
	PART_ID: typed(INTEGER, ({ at }) => at + 1),
	LEVEL_1_RANGE_MIN_VALUE: text(({ range }) => range.min?.text ?? '', 5000),
	LEVEL_1_RANGE_MAX_VALUE: text(({ range }) => range.max?.text ?? '', 5000),
	LEVEL_2_RANGE_MIN_VALUE: text(() => '', 5000),
	LEVEL_2_RANGE_MAX_VALUE: text(() => '', 5000),
});

const views = systemView('VIEWS', ({ catalog }) => catalog.all('view'))(audienceOf, {
	...identity('VIEW'),
	IS_READ_ONLY: flag(() => true),
	DEFINITION: typed(NCLOB, (view) => view.text),
	COMMENTS: text((view) => view.comment, 5000),
	IS_COLUMN_VIEW: flag(() => false),
	VIEW_TYPE: text(() => 'ROW', 16),
	IS_VALID: flag((view) => view.valid),
	HAS_PARAMETERS: flag((view) => view.definition.parameters.length),
});

type Placed = Omit<TableColumn, 'id'> & { id?: number; of: SchemaObject; position: number };

const placedColumns = remembered((of: Table | View): Placed[] =>
	of.columns.map((column, index) => ({ nullable: true, ...column, of, position: index + 1 })),
);

function generationOf({ identity: counted, generated }: Placed): string | undefined {
	if (counted) return counted.always ? 'ALWAYS AS IDENTITY' : 'BY DEFAULT AS IDENTITY';
	return generated && (generated.calculated ? 'ALWAYS CALCULATED AS' : 'ALWAYS AS');
}

const columnView = (prefix: string, owners: (state: SystemState) => (Table | View)[]) =>
	systemView(`${prefix}_COLUMNS`, (state) => placedColumns(owners(state), state.catalog))(
		({ of }) => audienceOf(of),
		{
			SCHEMA_NAME: text(({ of }) => of.schema),
			[`${prefix}_NAME`]: text(({ of }: Placed) => of.name),
			[`${prefix}_OID`]: typed(BIGINT, ({ of }: Placed) => of.id),
			COLUMN_NAME: text((column) => column.name),
			POSITION: typed(INTEGER, (column) => column.position),
			DATA_TYPE_ID: typed(SMALLINT, (column) => typeId(column.type)),
			DATA_TYPE_NAME: text((column) => column.type.name, 16),
			LENGTH: typed(INTEGER, (column) => lengthOf(column.type)),
			SCALE: typed(INTEGER, (column) => scaleOf(column.type)),
			IS_NULLABLE: flag((column) => column.nullable),
			DEFAULT_VALUE: text((column) => column.default?.text, 5000),
			COMMENTS: text((column) => column.comment, 5000),
			COLUMN_ID: typed(BIGINT, (column) => column.id),
			GENERATED_ALWAYS_AS: text((column) => column.generated?.text, 1000),
			GENERATION_TYPE: text(generationOf, 22),
			IS_HIDDEN: flag((column) => column.hidden),
			IS_MASKED: flag((column) => column.mask),
		},
	);

const nameOf = (table: Table, id?: number) =>
	table.columns.find((column) => column.id === id)?.name;
const isKey = ({ kind }: Constraint) => kind === 'primary' || kind === 'unique';

const constraintRows = remembered((table: Table) =>
	table.constraints.flatMap((constraint) => {
		const ids = isKey(constraint)
			? constraint.columns
			: constraint.kind === 'check'
				? [undefined]
				: [];
		return ids.map((id, index) => ({
			table,
			constraint,
			column: nameOf(table, id),
			position: id && index + 1,
		}));
	}),
);

const constraints = systemView('CONSTRAINTS', (state) =>
	constraintRows(tablesOf(state), state.catalog),
)(({ table }) => audienceOf(table), {
	SCHEMA_NAME: text(({ table }) => table.schema),
	TABLE_NAME: text(({ table }) => table.name),
	COLUMN_NAME: text((row) => row.column),
	POSITION: typed(SMALLINT, (row) => row.position),
	CONSTRAINT_NAME: text(({ constraint }) => constraint.name),
	IS_PRIMARY_KEY: flag(({ constraint }) => constraint.kind === 'primary'),
	IS_UNIQUE_KEY: flag(({ constraint }) => isKey(constraint)),
	CHECK_CONDITION: text(({ constraint }) => constraint.condition, 5000),
});

function referenceRows(state: SystemState) {
	return tablesOf(state).flatMap((table) =>
		table.constraints.flatMap(({ name, columns, references }) => {
			if (!references) return [];
			const parent = tableOf(state.catalog, references);
			return columns.map((id, at) => ({ table, name, id, at, references, parent }));
		}),
	);
}

const foreignKeys = systemView('REFERENTIAL_CONSTRAINTS', referenceRows)(
	({ table }) => audienceOf(table),
	{
		SCHEMA_NAME: text(({ table }) => table.schema),
		TABLE_NAME: text(({ table }) => table.name),
		COLUMN_NAME: text(({ table, id }) => nameOf(table, id)),
		POSITION: typed(SMALLINT, ({ at }) => at + 1),
		CONSTRAINT_NAME: text(({ name }) => name),
		REFERENCED_SCHEMA_NAME: text(({ parent }) => parent.schema),
		REFERENCED_TABLE_NAME: text(({ parent }) => parent.name),
		REFERENCED_COLUMN_NAME: text(({ parent, references, at }) =>
			nameOf(parent, references.columns[at]),
		),
		UPDATE_RULE: text(({ references }) => references.rules.UPDATE ?? 'RESTRICT', 16),
		DELETE_RULE: text(({ references }) => references.rules.DELETE ?? 'RESTRICT', 16),
		IS_ENFORCED: flag(() => true),
		IS_VALIDATED: flag(() => true),
	},
);

interface IndexRow {
	table: Table;
	id: number;
	name: string;
	constraint?: string;
	columns: { id: number; descending?: boolean }[];
}

export const tableOf = (catalog: Catalog, { table }: { table: number }) =>
	catalog.withId(table) as Table;

const keyIndexes = remembered((table: Table): IndexRow[] =>
	table.constraints.filter(isKey).map(({ id, name, kind, columns }) => {
		const constraint = kind === 'primary' ? 'PRIMARY KEY' : 'UNIQUE';
		return { table, id, name, constraint, columns: columns.map((column) => ({ id: column })) };
	}),
);

const createdIndexes = new WeakMap<Index, IndexRow>();

function createdIndex(catalog: Catalog, index: Index): IndexRow {
	const table = tableOf(catalog, index);
	if (createdIndexes.get(index)?.table !== table) {
		createdIndexes.set(index, { ...index, table, constraint: index.unique ? 'UNIQUE' : undefined });
	}
	return createdIndexes.get(index)!;
}

const indexRows = (state: SystemState): IndexRow[] => [
	...keyIndexes(tablesOf(state), state.catalog),
	...state.catalog.all('index').map((index) => createdIndex(state.catalog, index)),
];

const indexedColumns = remembered((index: IndexRow) =>
	index.columns.map((column, at) => ({ ...index, column, at })),
);

const indexIdentity: Record<string, ViewColumn<IndexRow>> = {
	SCHEMA_NAME: text(({ table }) => table.schema),
	TABLE_NAME: text(({ table }) => table.name),
	TABLE_OID: typed(BIGINT, ({ table }) => table.id),
	INDEX_NAME: text((index) => index.name),
	INDEX_OID: typed(BIGINT, (index) => index.id),
	CONSTRAINT: text((index) => index.constraint, 32),
};

const indexes = systemView('INDEXES', indexRows)(({ table }) => audienceOf(table), {
	...indexIdentity,
	INDEX_TYPE: text((index) => (index.constraint ? 'INVERTED VALUE UNIQUE' : 'INVERTED VALUE'), 32),
});

const indexColumns = systemView('INDEX_COLUMNS', (state) =>
	indexedColumns(indexRows(state), state.catalog),
)(({ table }) => audienceOf(table), {
	...indexIdentity,
	COLUMN_NAME: text(({ table, column }) => nameOf(table, column.id)),
	POSITION: typed(SMALLINT, ({ at }) => at + 1),
	ASCENDING_ORDER: flag(({ column }) => !column.descending),
});

export const TABLE_VIEWS = [
	...[tables, tableSizes, columnTableSizes, views, constraints, foreignKeys, indexes, indexColumns],
	...[rowTableSizes, partitions],
	columnView('TABLE', tablesOf),
	columnView('VIEW', ({ catalog }) => catalog.all('view')),
];
