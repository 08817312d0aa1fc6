import { createHash } from 'node:crypto';
import type { Engine, EngineOptions, EngineSession, SessionOptions, User } from '../../contract';
import { Catalog, type Entry, keyOf } from '../catalog/model';
import type { SystemState, SystemView, TableLock } from '../catalog/systemView';
import { now } from '../ddl/change';
import { hanaError } from '../errors';
import { RUNTIME } from '../runtime';
import { quoteStored } from '../values';
import { Link, Queue } from './link';
import { tableLocks } from './locks';
import { Mirror } from './mirror';
import { Scheduler } from './scheduler';
import { Session } from './session';

const ALLOWED_FAILURES = 6;
const SYSTEM_SCHEMAS = ['SYS', 'PUBLIC', '_SYS_BIC'];

/** The catalog and the sessions, shared by all who are connected. */
export class Database implements Engine {
	catalog = new Catalog();
	readonly sessions = new Map<number, Session>();
	/** DDL takes its turn here only once it holds its table locks, so turns are short. */
	readonly ddlTurns = new Queue();
	private readonly serviceTurns = new Queue();
	private readonly mirror = new Mirror();
	private readonly functions = new Set<string>();
	private readonly started = now();
	/** Taken from the clock so that a restart never repeats an id. */
	private lastId = Date.now() * 100;
	private lastConnectionId = 200_000;
	private scheduler?: Scheduler;

	private constructor(
		readonly options: EngineOptions,
		private readonly service: Link,
	) {}

	static async open(options: EngineOptions): Promise<Database> {
		const database = new Database(options, await Link.open(options.postgres));
		const [{ rowCount }] = await database.service.send(
			"SELECT FROM pg_namespace WHERE nspname = 'sim'",
		);
		if (rowCount) await database.load();
		else await database.install();
		if (options.runsJobs) database.scheduler = new Scheduler(database);
		return database;
	}

	private async install(): Promise<void> {
		await this.service.send(RUNTIME);
		const created = this.started;
		const entries: Entry[] = [
			...SYSTEM_SCHEMAS.map((name): Entry => ({ kind: 'schema', name, owner: 'SYS', created })),
			{ kind: 'role', id: this.nextId(), name: 'MONITORING', created },
			{
				kind: 'grant',
				grantee: 'MONITORING',
				grantor: 'SYS',
				privilege: 'CATALOG READ',
				on: 'system',
				grantable: false,
			},
			...this.options.administrators.flatMap(({ name, password }): Entry[] => [
				{ kind: 'user', id: this.nextId(), name, password, created, administrator: true },
				{ kind: 'schema', name, owner: name, created },
			]),
		];
		await this.publish(entries.map((entry) => [keyOf(entry), entry]));
	}

	private async load(): Promise<void> {
		const [{ rows }] = await this.service.send('SELECT key, entry FROM sim.catalog');
		this.catalog = new Catalog(new Map(rows.map(([key, entry]) => [key!, JSON.parse(entry!)])));
	}

	readonly nextId = (): number => ++this.lastId;

	/** Runs SQL that must take effect at once, whatever the sessions' transactions do. */
	async atOnce(sql: string): Promise<void> {
		await this.serviceTurns.add(() => this.service.send(sql));
	}

	async publish(changes: [key: string, entry: Entry | undefined][]): Promise<void> {
		const catalog = this.catalog.copy();
		const sql = changes.map(([key, entry]) => {
			catalog.set(key, entry);
			const insert = `INSERT INTO sim.catalog VALUES (${quoteStored(key)}, ${quoteStored(JSON.stringify(entry ?? null))});`;
			return `DELETE FROM sim.catalog WHERE key = ${quoteStored(key)}; ${entry ? insert : ''}`;
		});
		this.catalog = catalog;
		await this.atOnce(sql.join(''));
	}

	async refresh(views: Iterable<SystemView>): Promise<void> {
		for (const view of views) {
			if (this.mirror.isCurrent(view, this.catalog)) continue;
			await this.serviceTurns.add(async () => {
				const locks = view.live ? await tableLocks(this.service) : [];
				await this.mirror.update(view, this.state(locks), (sql) => this.service.send(sql));
			});
		}
	}

	private state(locks: TableLock[]): SystemState {
		const { databaseName: name, version } = this.options;
		const connections = [...this.sessions.values()].map((session) => session.describe());
		return {
			catalog: this.catalog,
			connections,
			locks,
			database: { name, version, started: this.started },
		};
	}

	/** The name of a PostgreSQL function with this definition, which is created on first use. */
	async functionFor(definition: string): Promise<string> {
		const name = `sim.f${createHash('sha1').update(definition).digest('hex')}`;
		if (!this.functions.has(name))
			await this.atOnce(`CREATE OR REPLACE FUNCTION ${name} ${definition}`);
		this.functions.add(name);
		return name;
	}

	async findUser(name: string): Promise<User | undefined> {
		const user = this.catalog.principal(name);
		if (user?.kind !== 'user') return undefined;
		const isLocked = (user.failures ?? 0) >= ALLOWED_FAILURES;
		const refusal = user.deactivated ? hanaError(415) : isLocked ? hanaError(416) : undefined;
		return { name, password: user.password ?? undefined, refusal };
	}

	/** Like HANA's SYSTEM, an administrator is never locked out. */
	async recordSignIn(name: string, succeeded: boolean): Promise<void> {
		const user = this.catalog.principal(name);
		const before = user?.failures ?? 0;
		const failures = succeeded ? 0 : before + 1;
		if (!user || user.administrator || before >= ALLOWED_FAILURES || failures === before) return;
		await this.publish([[keyOf(user), { ...user, failures }]]);
	}

	async openSession(options: SessionOptions): Promise<EngineSession> {
		const session = await Session.open(this, ++this.lastConnectionId, options);
		this.sessions.set(session.connectionId, session);
		return session;
	}

	async close(): Promise<void> {
		await this.scheduler?.stop();
		return this.serviceTurns.add(() => this.service.close());
	}
}
