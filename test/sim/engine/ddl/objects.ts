import { keyOf, type NamedObject, type Table, tableSql, type View } from '../catalog/model';
import { tableOf } from '../catalog/tableViews';
import { fail, refusalOf } from '../errors';
import type { Ddl, RoutineParameter } from '../syntax/statements';
import { viewRelation } from '../translate/from';
import { Scope } from '../translate/scope';
import { nvarchar } from '../types';
import type { Change } from './change';
import { sequenceSql } from './columns';
import { dropTrigger } from './triggers';

export function compileView(change: Change, view: View) {
	const scope = new Scope(change.scope.environment);
	const values = view.definition.parameters.map(
		({ name, type = nvarchar() }) => [name, { sql: 'NULL', type }] as const,
	);
	let { columns } = view;
	const refusal = refusalOf(() => {
		columns = viewRelation(scope, view, new Map(values)).columns.map(
			({ name, type, origin }, index) => ({
				name,
				origin,
				type: type.name === 'NULL' ? nvarchar(1) : type,
				comment: view.columns[index]?.comment,
			}),
		);
	});
	change.put({ ...view, columns, valid: !refusal, needs: [...scope.findings.needs] });
	return refusal;
}

export function createView(
	change: Change,
	{ name, definition, text }: Ddl & { kind: 'createView' },
) {
	const common = {
		...change.newObject('view', name),
		defaultSchema: change.scope.environment.schema,
	};
	const refusal = compileView(change, {
		kind: 'view',
		...common,
		definition,
		text,
		columns: [],
		valid: true,
		needs: [],
	});
	if (refusal) throw refusal;
}

export function createSequence(
	change: Change,
	{ name, options }: Ddl & { kind: 'createSequence' | 'alterSequence' },
) {
	const common = change.newObject('sequence', name);
	change.put({ kind: 'sequence', ...common, options });
	change.sql.push(`CREATE SEQUENCE s${common.id} ${sequenceSql(options)}`);
}

/** A cache is only recorded: on one node it does not change the order of the numbers. */
export function alterSequence(
	change: Change,
	{ name, options }: Ddl & { kind: 'createSequence' | 'alterSequence' },
) {
	const sequence = change.existing('sequence', name);
	change.scope.require('ALTER', sequence);
	const merged = { ...sequence.options, ...options };
	change.put({ ...sequence, options: merged });
	if (Object.keys(options).every((option) => option === 'cache')) return;
	change.sql.push(
		`ALTER SEQUENCE s${sequence.id} ${sequenceSql(merged)} ${options.start ? 'RESTART' : ''}`,
	);
}

export function createSynonym(
	change: Change,
	{ name, target, database }: Ddl & { kind: 'createSynonym' },
) {
	const common = change.newObject('synonym', name);
	if (database) {
		change.put({ kind: 'synonym', ...common, database, target: target as Required<typeof target> });
		return;
	}
	const base = change.scope.resolve(target) ?? change.scope.missingTable(target);
	const schema = base.kind === 'systemView' ? 'SYS' : base.schema;
	change.put({ kind: 'synonym', ...common, target: { schema, name: base.name } });
}

export function withColumns(scope: Scope, parameter: RoutineParameter): RoutineParameter {
	if (!parameter.tableType) return parameter;
	const table = scope.resolve(parameter.tableType);
	if (table?.kind !== 'table') fail(395, parameter.tableType.name);
	return {
		...parameter,
		tableType: { schema: table.schema, name: table.name },
		columns: table.columns,
	};
}

export function createProcedure(
	change: Change,
	{ name, definition, text }: Ddl & { kind: 'createProcedure' },
) {
	const parameters = definition.parameters.map((parameter) => withColumns(change.scope, parameter));
	const defaultSchema = definition.defaultSchema ?? change.scope.environment.schema;
	const common = change.newObject('procedure', name);
	change.put({
		kind: 'procedure',
		...common,
		defaultSchema,
		text,
		definition: { ...definition, parameters },
	});
}

function dropReferencesTo(change: Change, parent: Table): void {
	for (const table of change.catalog.all('table')) {
		const constraints = table.constraints.filter(
			({ references }) => references?.table !== parent.id,
		);
		if (constraints.length === table.constraints.length) continue;
		change.lock(table, 'ACCESS EXCLUSIVE');
		change.put({ ...table, constraints });
	}
}

/** A sequence stays in PostgreSQL, where dropping it would wait for all who have drawn from it. */
export function dropObject(change: Change, object: NamedObject): void {
	const { catalog } = change;
	if (!catalog.entries.has(keyOf(object))) return;
	if (object.kind === 'trigger') return dropTrigger(change, object);
	if (object.kind === 'table') {
		change.lock(object, 'ACCESS EXCLUSIVE');
		for (const trigger of catalog.all('trigger'))
			if (trigger.table === object.id) dropTrigger(change, trigger);
		for (const index of catalog.all('index')) if (index.table === object.id) change.remove(index);
		dropReferencesTo(change, object);
		change.sql.push(`DROP TABLE ${tableSql(object)} CASCADE`);
	}
	if (object.kind === 'index') {
		const table = tableOf(catalog, object);
		change.lock(table, 'ACCESS EXCLUSIVE');
		change.sql.push(
			`${object.unique ? `ALTER TABLE ${tableSql(table)} DROP CONSTRAINT` : 'DROP INDEX'} k${object.id}`,
		);
	}
	for (const grant of catalog.all('grant')) if (grant.on === object.id) change.remove(grant);
	change.remove(object);
}

export function drop(change: Change, { what, name, option }: Ddl & { kind: 'drop' }): void {
	const object = change.existing(what, name);
	if (!('table' in object)) change.scope.require('DROP', object);
	else change.scope.require(object.kind.toUpperCase(), tableOf(change.catalog, object));
	const users = [...change.catalog.all('view'), ...change.catalog.all('trigger')];
	const dependents = users.filter(({ needs }) => needs.includes(keyOf(object)));
	if (option === 'RESTRICT' && dependents.length) fail(419, dependents[0].name);
	if (option === 'CASCADE') for (const dependent of dependents) dropObject(change, dependent);
	dropObject(change, object);
}
