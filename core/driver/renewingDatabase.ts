import { InputError } from '../errors';
import type { Database, DedicatedSession, Session, SessionOptions } from './session';

/** What a credential leads to, as it is saved now. */
export interface CurrentDatabase {
	database: Database;
	/** Differs when the credential names another server or tenant. */
	system: string;
}

/** For work that outlives edits of its credential: each new session is made from the latest. */
export class RenewingDatabase implements Database {
	private sessions: DedicatedSession[] = [];

	constructor(
		private current: CurrentDatabase,
		private readonly read: () => Promise<CurrentDatabase>,
	) {}

	get settings(): Database['settings'] {
		return this.current.database.settings;
	}

	async withSession<T>(
		work: (session: Session) => Promise<T>,
		options?: SessionOptions,
	): Promise<T> {
		return await (await this.renew()).withSession(work, options);
	}

	async openSession(options?: SessionOptions): Promise<DedicatedSession> {
		const session = await (await this.renew()).openSession(options);
		this.sessions = [...this.sessions.filter(({ alive }) => alive), session];
		return session;
	}

	private async renew(): Promise<Database> {
		const next = await this.read();
		// The rows to read were chosen by the client at the start.
		if (next.database.settings.sapClient !== this.settings.sapClient) {
			throw new InputError(
				"The credential's SAP Client was changed while the trigger was running",
				'Unpublish the workflow and publish it again, or change SAP Client back.',
			);
		}
		// One piece of work must not read in one system and keep its place in another.
		const stale = next.system === this.current.system ? [] : this.sessions.splice(0);
		this.current = next;
		await Promise.all(stale.map(async (session) => await session.close()));
		return next.database;
	}
}
