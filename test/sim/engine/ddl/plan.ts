import type { Trigger, UserFunction, View } from '../catalog/model';
import { Rights } from '../catalog/privileges';
import type { Name } from '../syntax/ast';
import type { Ddl, ObjectKind } from '../syntax/statements';
import {
	alterUser,
	createRole,
	createSchema,
	createUser,
	dropPrincipal,
	dropSchema,
	grantOrRevoke,
} from './access';
import type { Change } from './change';
import { compileFunction, createFunction } from './functions';
import { alterJob, createJob } from './jobs';
import {
	alterSequence,
	compileView,
	createProcedure,
	createSequence,
	createSynonym,
	createView,
	drop,
} from './objects';
import {
	alterTable,
	comment,
	createIndex,
	createTable,
	renameColumn,
	renameTable,
	truncate,
} from './tables';
import { compileTrigger, createTrigger } from './triggers';

const PLANNERS: { [K in Ddl['kind']]: (change: Change, ddl: Ddl & { kind: K }) => void } = {
	...{ createTable, alterTable, renameTable, renameColumn, truncate, comment, createIndex },
	...{ createSequence, alterSequence, createSynonym, createView, createTrigger, createProcedure },
	...{ createFunction, drop, createSchema, dropSchema, createUser, alterUser, createRole },
	...{ createJob, alterJob },
	dropUser: dropPrincipal,
	dropRole: dropPrincipal,
	grant: grantOrRevoke,
	revoke: grantOrRevoke,
};

/** Views, functions and triggers turn invalid or valid with what they use and their owner's grants. */
function revalidate(change: Change): void {
	const { catalog } = change;
	const keys = new Set(change.replaced.keys());
	const grantees = [...change.replaced].flatMap(([key, before]) => {
		const entry = before ?? catalog.entries.get(key);
		return entry?.kind === 'grant' ? [entry.grantee] : [];
	});
	const isAffected = ({ needs, owner }: View | UserFunction | Trigger) =>
		needs.some((key) => keys.has(key)) ||
		grantees.some((grantee) => new Rights(catalog, owner).grantees.includes(grantee));
	for (const routine of catalog.all('function').filter(isAffected))
		compileFunction(change, routine);
	for (const view of catalog.all('view').filter(isAffected)) compileView(change, view);
	for (const trigger of catalog.all('trigger').filter(isAffected)) compileTrigger(change, trigger);
}

/** What replaces an object takes over the grants on it. */
function replace(change: Change, what: ObjectKind, name: Name, create: () => void): void {
	const old = change.scope.own(what, name);
	const grants = change.catalog.all('grant').filter(({ on }) => on === old?.id);
	if (old) drop(change, { kind: 'drop', what, name });
	create();
	for (const grant of grants) change.put({ ...grant, on: change.existing(what, name).id });
}

export function planDdl(change: Change, ddl: Ddl): void {
	const plan = () => (PLANNERS[ddl.kind] as (change: Change, ddl: Ddl) => void)(change, ddl);
	if ('replace' in ddl && ddl.replace) {
		replace(change, ddl.kind.slice('create'.length).toLowerCase() as ObjectKind, ddl.name, plan);
	} else plan();
	revalidate(change);
}
