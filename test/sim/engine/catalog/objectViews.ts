import type { RoutineParameter } from '../syntax/statements';
import { DECIMAL, INTEGER, lengthOf, NCLOB, scaleOf } from '../types';
import { jobs } from './jobViews';
import type { Procedure, SchemaObject, Trigger } from './model';
import {
	flag,
	remembered,
	type SystemState,
	systemView,
	text,
	typed,
	type ViewColumn,
} from './systemView';
import { audienceOf, identity, tableOf } from './tableViews';

/** A trigger is compiled again, into a new entry, whenever its table changes. */
const withSubjects = remembered((trigger: Trigger, catalog) => [
	{ ...trigger, subject: tableOf(catalog, trigger) },
]);

const triggers = systemView('TRIGGERS', ({ catalog }) =>
	withSubjects(catalog.all('trigger'), catalog),
)(({ owner, schema, subject }) => ({ owner, id: subject.id, schemas: [schema, subject.schema] }), {
	...identity('TRIGGER'),
	OWNER_NAME: text((trigger) => trigger.owner),
	SUBJECT_TABLE_SCHEMA: text(({ subject }) => subject.schema),
	SUBJECT_TABLE_NAME: text(({ subject }) => subject.name),
	TRIGGER_ACTION_TIME: text(({ definition }) => definition.timing, 10),
	TRIGGER_EVENT: text(({ definition }) => definition.events.join(' '), 20),
	TRIGGERED_ACTION_LEVEL: text(({ definition }) => definition.level, 9),
	DEFINITION: typed(NCLOB, (trigger) => trigger.text),
	IS_VALID: flag((trigger) => trigger.valid),
	IS_ENABLED: flag((trigger) => trigger.enabled),
});

const sequences = systemView('SEQUENCES', ({ catalog }) => catalog.all('sequence'))(audienceOf, {
	...identity('SEQUENCE'),
	START_NUMBER: typed(DECIMAL, ({ options }) => options.start ?? 1),
	MIN_VALUE: typed(DECIMAL, ({ options }) => options.min ?? 1),
	MAX_VALUE: typed(DECIMAL, ({ options }) => options.max ?? '4611686018427387903'),
	INCREMENT_BY: typed(DECIMAL, ({ options }) => options.increment ?? 1),
	IS_CYCLED: flag(({ options }) => options.cycle),
	CACHE_SIZE: typed(INTEGER, ({ options }) => options.cache ?? 1),
});

const synonyms = systemView('SYNONYMS', ({ catalog }) =>
	catalog.all('synonym').map((synonym) => ({
		...synonym,
		base: catalog.object('object', synonym.target.schema, synonym.target.name),
	})),
)(audienceOf, {
	...identity('SYNONYM'),
	OBJECT_DATABASE: text(({ database }) => database),
	OBJECT_SCHEMA: text(({ target }) => target.schema),
	OBJECT_NAME: text(({ target }) => target.name),
	OBJECT_TYPE: text(({ base }) => base?.kind.toUpperCase(), 32),
	IS_VALID: flag(({ base }) => base),
});

const count = (direction: string) =>
	typed(
		INTEGER,
		({ definition }: Procedure) =>
			definition.parameters.filter((p) => p.direction === direction).length,
	);

const procedures = systemView('PROCEDURES', ({ catalog }) => catalog.all('procedure'))(audienceOf, {
	...identity('PROCEDURE'),
	SQL_SECURITY: text(({ definition }) => (definition.invoker ? 'INVOKER' : 'DEFINER'), 7),
	DEFAULT_SCHEMA_NAME: text((procedure) => procedure.defaultSchema),
	INPUT_PARAMETER_COUNT: count('in'),
	OUTPUT_PARAMETER_COUNT: count('out'),
	INOUT_PARAMETER_COUNT: count('inout'),
	RESULT_SET_COUNT: typed(
		INTEGER,
		({ definition }) =>
			definition.body.steps.filter(
				(step) => step.kind === 'query' && !('into' in step.body && step.body.into),
			).length,
	),
	DEFINITION: typed(NCLOB, (procedure) => procedure.text),
	PROCEDURE_TYPE: text(() => 'SQLSCRIPT2', 10),
	READ_ONLY: flag(({ definition }) => definition.readOnly),
	IS_VALID: flag(() => true),
	OWNER_NAME: text((procedure) => procedure.owner),
});

const functions = systemView('FUNCTIONS', ({ catalog }) => catalog.all('function'))(audienceOf, {
	...identity('FUNCTION'),
	INPUT_PARAMETER_COUNT: typed(INTEGER, ({ definition }) => definition.parameters.length),
	DEFINITION: typed(NCLOB, (routine) => routine.text),
	FUNCTION_USAGE_TYPE: text(({ definition }) => (definition.result.type ? 'SCALAR' : 'TABLE'), 9),
	IS_VALID: flag((routine) => routine.valid),
	OWNER_NAME: text((routine) => routine.owner),
});

type Placed = RoutineParameter & { of: SchemaObject; position: number };

const parametersOf =
	(kind: 'procedure' | 'view') =>
	({ catalog }: SystemState): Placed[] =>
		catalog
			.all(kind)
			.flatMap((of) => of.definition.parameters.map((p, at) => ({ ...p, of, position: at + 1 })));

const parameterColumns = (prefix: string): Record<string, ViewColumn<Placed>> => ({
	SCHEMA_NAME: text(({ of }) => of.schema),
	[`${prefix}_NAME`]: text(({ of }: Placed) => of.name),
	PARAMETER_NAME: text((parameter) => parameter.name),
	DATA_TYPE_NAME: text(({ type }) => type?.name ?? 'TABLE_TYPE', 16),
	LENGTH: typed(INTEGER, ({ type }) => (type ? lengthOf(type) : 0)),
	SCALE: typed(INTEGER, ({ type }) => type && scaleOf(type)),
	POSITION: typed(INTEGER, (parameter) => parameter.position),
	HAS_DEFAULT_VALUE: flag((parameter) => parameter.value),
});

const ofParameter = ({ of }: Placed) => audienceOf(of);

const procedureParameters = systemView('PROCEDURE_PARAMETERS', parametersOf('procedure'))(
	ofParameter,
	{
		...parameterColumns('PROCEDURE'),
		TABLE_TYPE_SCHEMA: text(({ tableType }) => tableType?.schema),
		TABLE_TYPE_NAME: text(({ tableType }) => tableType?.name),
		IS_INPLACE_TYPE: flag(({ type, tableType }) => !type && !tableType),
		PARAMETER_TYPE: text(({ direction }) => direction.toUpperCase(), 7),
		IS_NULLABLE: flag(() => true),
	},
);

const tableParameterColumns = systemView('PROCEDURE_PARAMETER_COLUMNS', (state) =>
	parametersOf('procedure')(state).flatMap((parameter) =>
		(parameter.columns ?? []).map((column, at) => ({ parameter, column, at })),
	),
)(({ parameter }) => ofParameter(parameter), {
	SCHEMA_NAME: text(({ parameter }) => parameter.of.schema),
	PROCEDURE_NAME: text(({ parameter }) => parameter.of.name),
	PARAMETER_NAME: text(({ parameter }) => parameter.name),
	PARAMETER_POSITION: typed(INTEGER, ({ parameter }) => parameter.position),
	COLUMN_NAME: text(({ column }) => column.name),
	POSITION: typed(INTEGER, ({ at }) => at + 1),
	DATA_TYPE_NAME: text(({ column }) => column.type.name, 16),
	LENGTH: typed(INTEGER, ({ column }) => lengthOf(column.type)),
	SCALE: typed(INTEGER, ({ column }) => scaleOf(column.type)),
	IS_NULLABLE: flag(() => true),
});

const lasting = ({ catalog }: SystemState) =>
	catalog.objects().filter(({ name }) => !name.startsWith('#'));

const objectColumns: Record<string, ViewColumn<SchemaObject & { kind: string }>> = {
	SCHEMA_NAME: text((object) => object.schema),
	OBJECT_NAME: text((object) => object.name),
	OBJECT_TYPE: text((object) => object.kind.toUpperCase(), 32),
	OBJECT_OID: typed({ name: 'BIGINT' }, (object) => object.id),
};

export const OBJECT_VIEWS = [
	...[
		triggers,
		jobs,
		sequences,
		synonyms,
		functions,
		procedures,
		procedureParameters,
		tableParameterColumns,
	],
	systemView('VIEW_PARAMETERS', parametersOf('view'))(ofParameter, parameterColumns('VIEW')),
	systemView('OBJECTS', lasting)(audienceOf, objectColumns),
	systemView('OWNERSHIP', lasting)(audienceOf, {
		...objectColumns,
		OWNER_NAME: text((object) => object.owner),
	}),
];
