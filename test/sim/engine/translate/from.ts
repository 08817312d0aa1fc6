import { columnSql, type Table, tableSql, type View } from '../catalog/model';
import type { SystemView } from '../catalog/systemView';
import { fail, hanaError, refusalOf } from '../errors';
import type { Argument, From } from '../syntax/ast';
import type { RoutineParameter } from '../syntax/statements';
import { nvarchar } from '../types';
import { store } from './convert';
import { translate, whereSql } from './expression';
import { renamed, translateQuery } from './query';
import { type Relation, Scope, type Source, type Typed } from './scope';
import { translateSeries } from './series';
import { callTableFunction } from './userFunction';

/** A FROM item in PostgreSQL's SQL, and the names that it brings. */
export interface Joined {
	sql: string;
	sources: Source[];
}

export function tableSource(table: Table, sqlAlias: string, alias?: string): Source {
	const origin = { schema: table.schema, table: table.name };
	const columns = table.columns.map((column) => ({
		name: column.name,
		sql: `${sqlAlias}.${columnSql(column)}`,
		type: column.type,
		required: !column.nullable,
		hidden: column.hidden,
		fits: true,
		origin: { ...origin, column: column.name },
	}));
	return alias ? { name: alias, columns } : { name: table.name, schema: table.schema, columns };
}

export function derived(scope: Scope, relation: Relation, names: Partial<Source> = {}): Joined {
	const alias = scope.findings.alias();
	const columns = relation.columns.map((column, index) => ({
		...column,
		sql: `${alias}.x${index}`,
	}));
	return { sql: `(${relation.sql}) ${alias}`, sources: [{ ...names, columns }] };
}

/** The argument for each parameter, by position or by name. */
export function matchArguments(parameters: RoutineParameter[], args: Argument[], routine: string) {
	const matched = new Map<RoutineParameter, Argument['value']>();
	args.forEach(({ name, value }, index) => {
		const parameter =
			name === undefined
				? parameters[index]
				: parameters.find((candidate) => [name, name.toUpperCase()].includes(candidate.name));
		matched.set(parameter ?? fail(1281, `${routine}: ${name ?? 'too many arguments'}`), value);
	});
	return matched;
}

/** A view is read afresh each time, with its owner's rights. Its parameters are variables. */
export function viewRelation(scope: Scope, view: View, values: Map<string, Typed>): Relation {
	const variables = { scalar: (name: string) => values.get(name), table: () => undefined };
	const { catalog } = scope.environment;
	const environment = { catalog, user: view.owner, schema: view.defaultSchema, variables };
	const { query, columnNames } = view.definition;
	return renamed(translateQuery(new Scope(environment, scope.findings), query), columnNames);
}

function readView(scope: Scope, view: View, args: Argument[]): Relation {
	const { parameters } = view.definition;
	const matched = matchArguments(parameters, args, view.name);
	const values = new Map<string, Typed>();
	for (const parameter of parameters) {
		const { name, type = nvarchar() } = parameter;
		const expr = matched.get(parameter) ?? parameter.value ?? fail(1281, `${name} is not bound`);
		values.set(name, { sql: store(translate(scope, expr, type), type, name, 359), type });
	}
	let relation: Relation | undefined;
	const refusal = refusalOf(() => (relation = viewRelation(scope, view, values)));
	if (!relation) throw refusal?.code === 258 ? refusal : hanaError(391, view.name);
	return relation;
}

function readSystemView(scope: Scope, view: SystemView): Relation {
	if (view.rows) scope.findings.systemViews.add(view);
	const origin = { schema: 'SYS', table: view.name };
	const columns = view.columns.map((column) => ({ ...column, sql: '', origin }));
	return { sql: view.query(scope.rights), columns };
}

function readThroughMasks(scope: Scope, table: Table, source: Source): Source['columns'] {
	return source.columns.map((column, index) => {
		const { mask, type, name } = table.columns[index];
		if (!mask || scope.rights.onObject('UNMASKED', table)) return column;
		const value = translate(scope.nested(source), mask.expr, type);
		return { ...column, sql: store(value, type, name, 359) };
	});
}

function named(scope: Scope, { name, args, alias }: From & { kind: 'table' }): Joined {
	const names = alias ? { name: alias } : { name: name.name, schema: scope.schemaOf(name) };
	const query = name.schema === undefined && scope.namedQuery(name.name);
	if (query) return derived(scope, query, names);
	const series = args && translateSeries(scope, name.name, args);
	if (series) return derived(scope, series, names);
	const object = scope.resolve(name);
	if (object?.kind === 'systemView') return derived(scope, readSystemView(scope, object), names);
	if (object?.kind === 'function' && args)
		return derived(scope, callTableFunction(scope, object, args), names);
	if (object?.kind !== 'table' && object?.kind !== 'view') return scope.missingTable(name);
	scope.require('SELECT', object);
	if (object.kind === 'view') return derived(scope, readView(scope, object, args ?? []), names);
	if (args) fail(7, `${object.name} takes no parameters`);
	scope.findings.tables.add(object.id);
	const sqlAlias = scope.findings.alias();
	const columns = readThroughMasks(scope, object, tableSource(object, sqlAlias));
	return { sql: `${tableSql(object)} ${sqlAlias}`, sources: [{ ...names, columns }] };
}

const optional = (source: Source): Source => ({
	...source,
	columns: source.columns.map((column) => ({ ...column, required: false })),
});

function join(scope: Scope, from: From & { kind: 'join' }): Joined {
	const left = translateFrom(scope, from.left);
	const isLateral = from.right.kind === 'derived' && from.right.lateral;
	const right = translateFrom(isLateral ? scope.nested(...left.sources) : scope, from.right);
	const sources = [
		...(/RIGHT|FULL/.test(from.type) ? left.sources.map(optional) : left.sources),
		...(/LEFT|FULL/.test(from.type) ? right.sources.map(optional) : right.sources),
	];
	const on = whereSql(scope.nested(...sources), from.on, 'ON');
	return {
		sql: `(${left.sql} ${from.type} JOIN ${isLateral ? 'LATERAL ' : ''}${right.sql}${on})`,
		sources,
	};
}

export function translateFrom(scope: Scope, from: From): Joined {
	switch (from.kind) {
		case 'table':
			return named(scope, from);
		case 'join':
			return join(scope, from);
		case 'derived':
			return derived(scope, translateQuery(scope, from.query), { name: from.alias });
		case 'tableVariable': {
			const relation = scope.environment.variables?.table(from.name) ?? fail(1287, from.name);
			return derived(scope, relation, { name: from.alias ?? from.name });
		}
	}
}
