import { BIGINT, INTEGER, NCLOB, nvarchar, TIMESTAMP } from '../types';
import {
	type Connection,
	EVERYONE,
	flagSql,
	type SystemState,
	systemView,
	text,
	typed,
} from './systemView';

const HOST = text(() => 'localhost', 64);
const PORT = typed(INTEGER, () => 30003);
const ofUser = ({ user }: { user: string }) => ({ owner: user });
const CONNECTION_ID = typed(INTEGER, ({ connectionId }: { connectionId: number }) => connectionId);

const database = systemView('M_DATABASE', (state) => [state.database])(() => EVERYONE, {
	SYSTEM_ID: text(() => 'SIM', 3),
	DATABASE_NAME: text(({ name }) => name),
	HOST,
	START_TIME: typed(TIMESTAMP, ({ started }) => started),
	VERSION: text(({ version }) => version, 32),
	USAGE: text(() => 'TEST', 32),
});

const services = systemView('M_SERVICES', (state) => [state.database])(() => EVERYONE, {
	HOST,
	PORT,
	SERVICE_NAME: text(() => 'indexserver', 32),
	ACTIVE_STATUS: text(() => 'YES', 16),
	SQL_PORT: typed(INTEGER, () => 30015),
	COORDINATOR_TYPE: text(() => 'MASTER', 16),
});

const connections = systemView('M_CONNECTIONS', (state) => state.connections)(ofUser, {
	HOST,
	PORT,
	CONNECTION_ID,
	TRANSACTION_ID: CONNECTION_ID,
	CLIENT_HOST: text(() => 'localhost'),
	CLIENT_IP: text(() => '127.0.0.1', 45),
	START_TIME: typed(TIMESTAMP, ({ started }) => started),
	IDLE_TIME: typed(BIGINT, ({ idleMs }) => idleMs),
	CONNECTION_STATUS: text(({ running }) => (running ? 'RUNNING' : 'IDLE'), 128),
	USER_NAME: text(({ user }) => user),
	CONNECTION_TYPE: text(() => 'Remote', 128),
	OWN: {
		type: nvarchar(5),
		value: ({ connectionId }) => connectionId,
		sql: (id) => flagSql(`${id} = current_setting('sim.connection')`),
	},
	CURRENT_SCHEMA_NAME: text(({ schema }) => schema),
});

const statements = systemView('M_PREPARED_STATEMENTS', (state) =>
	state.connections.flatMap((of) => [...of.statements].map(({ id, sql }) => ({ ...of, id, sql }))),
)(ofUser, {
	HOST,
	CONNECTION_ID,
	STATEMENT_ID: text(({ id }) => id, 20),
	STATEMENT_STRING: typed(NCLOB, ({ sql }) => sql),
});

const variables = systemView('M_SESSION_CONTEXT', (state) =>
	state.connections.flatMap((of) =>
		[...of.variables].map(([key, value]) => ({ ...of, key, value })),
	),
)(ofUser, {
	HOST,
	CONNECTION_ID,
	KEY: text(({ key }) => key, 32),
	VALUE: text(({ value }) => value, 512),
});

const activeStatements = systemView('M_ACTIVE_STATEMENTS', (state) =>
	state.connections.filter(({ statement }) => statement),
)(ofUser, {
	HOST,
	CONNECTION_ID,
	STATEMENT_STATUS: text(() => 'ACTIVE', 128),
	STATEMENT_STRING: typed(NCLOB, ({ statement }) => statement),
});

const isActive = ({ running, writing }: Connection) => running || writing;

/** As in HANA, each session has one, which is inactive between transactions. */
const transactions = systemView('M_TRANSACTIONS', (state) => state.connections)(ofUser, {
	HOST,
	CONNECTION_ID,
	TRANSACTION_ID: CONNECTION_ID,
	UPDATE_TRANSACTION_ID: {
		type: { name: 'BIGINT' },
		value: ({ processId }) => processId,
		sql: (id) =>
			`coalesce((SELECT backend_xid::text::int8 FROM pg_stat_get_activity(${id}::int4)), 0)`,
	},
	TRANSACTION_STATUS: text((connection) => (isActive(connection) ? 'ACTIVE' : 'INACTIVE'), 128),
	TRANSACTION_TYPE: text(() => 'USER TRANSACTION', 128),
});

function lockRows({ catalog, connections: all, locks }: SystemState) {
	const behind = (id: string | null) => all.find(({ processId }) => processId === id);
	return locks.flatMap((lock) => {
		const [connection, table] = [behind(lock.processId), catalog.withId(lock.table)];
		return connection && table ? { ...connection, lock, table, blocker: behind(lock.blocker) } : [];
	});
}

type LockRow = ReturnType<typeof lockRows>[number];

const LOCK_MODE = text(
	({ lock }: LockRow) => (lock.exclusive ? 'EXCLUSIVE' : 'INTENTIONAL EXCLUSIVE'),
	32,
);
const BLOCKER_ID = typed(INTEGER, ({ blocker }: LockRow) => blocker?.connectionId);

const objectLocks = systemView('M_OBJECT_LOCKS', (state) =>
	lockRows(state).filter(({ lock }) => lock.granted && !lock.onRow),
)(ofUser, {
	HOST,
	LOCK_OWNER_TRANSACTION_ID: CONNECTION_ID,
	SCHEMA_NAME: text(({ table }) => table.schema),
	OBJECT_NAME: text(({ table }) => table.name),
	OBJECT_TYPE: text(() => 'TABLE', 32),
	LOCK_MODE,
});

const blockedTransactions = systemView('M_BLOCKED_TRANSACTIONS', (state) =>
	lockRows(state).filter(({ lock, blocker }) => blocker && (lock.onRow || !lock.granted)),
)(ofUser, {
	HOST,
	BLOCKED_TRANSACTION_ID: CONNECTION_ID,
	BLOCKED_CONNECTION_ID: CONNECTION_ID,
	LOCK_OWNER_TRANSACTION_ID: BLOCKER_ID,
	LOCK_OWNER_CONNECTION_ID: BLOCKER_ID,
	WAITING_SCHEMA_NAME: text(({ table }) => table.schema),
	WAITING_OBJECT_NAME: text(({ table }) => table.name),
	WAITING_OBJECT_TYPE: text(() => 'TABLE', 32),
	LOCK_TYPE: text(({ lock }) => (lock.onRow ? 'RECORD' : 'OBJECT'), 32),
	LOCK_MODE,
});

export const MONITORING_VIEWS = [
	...[database, services, connections, statements, activeStatements, variables],
	...[transactions, objectLocks, blockedTransactions],
];
