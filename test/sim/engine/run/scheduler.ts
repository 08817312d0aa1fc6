import { isValidJob } from '../catalog/jobViews';
import type { Job } from '../catalog/model';
import { parseCron } from '../syntax/cron';
import type { Database } from './database';

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

/** Runs each job when it is due, in a session of its owner. A job never overlaps itself. */
export class Scheduler {
	private readonly running = new Map<number, Promise<unknown>>();
	private readonly timer = setInterval(() => this.tick(), 1000).unref();
	private second = Math.floor(Date.now() / 1000);

	constructor(private readonly database: Database) {}

	private tick(): void {
		const { catalog } = this.database;
		while (this.second < Math.floor(Date.now() / 1000)) {
			const at = new Date(++this.second * 1000);
			for (const job of catalog.all('job')) {
				const isDue = job.enabled && parseCron(job.cron)(at) && isValidJob(catalog, job);
				if (!isDue || this.running.has(job.id)) continue;
				const run = this.run(job).catch(() => undefined);
				this.running.set(
					job.id,
					run.then(() => this.running.delete(job.id)),
				);
			}
		}
	}

	private async run({ owner, procedure }: Job): Promise<void> {
		const session = await this.database.openSession({ user: owner, disconnect: () => undefined });
		try {
			const sql = `CALL ${quoted(procedure.schema)}.${quoted(procedure.name)}()`;
			await (await session.prepare(sql)).execute([], true);
		} finally {
			await session.close();
		}
	}

	async stop(): Promise<void> {
		clearInterval(this.timer);
		await Promise.all(this.running.values());
	}
}
