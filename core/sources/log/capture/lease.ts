import { HanaCode, hasCode } from '../../../driver/error';
import type { CaptureSession } from './model';
import { controlTable } from './names';

export const LEASE_SECONDS = 20;

/** True of a lease's row while its holder is alive, by HANA's clock. */
export const IS_HELD = `"HOLDER" IS NOT NULL AND "RENEWED_AT" > ADD_SECONDS(CURRENT_UTCTIMESTAMP, -${LEASE_SECONDS})`;

/**
 * The right to read with a checkpoint key, or to change one capture's objects. A row lock would do
 * for neither: DDL commits, and a dead client keeps its locks until HANA notices.
 */
export class Lease {
	constructor(
		private readonly kind: 'reader' | 'capture',
		private readonly name: string,
		readonly holder: string,
	) {}

	/** A reader's row is mostly there, and a capture's mostly not: each tries the likely way first. */
	async acquire(db: CaptureSession): Promise<boolean> {
		const takeOver = async (): Promise<boolean> =>
			await this.take(db, `("HOLDER" = ? OR NOT (${IS_HELD}))`);
		if (this.kind === 'capture') return (await this.create(db)) || (await takeOver());
		return (await takeOver()) || (await this.create(db));
	}

	private async create(db: CaptureSession): Promise<boolean> {
		const table = controlTable(db.schema, 'LEASES');
		const key = [this.kind, this.name];
		const text = (length: number): string => `CAST(? AS NVARCHAR(${length}))`;
		return await db.session
			.execute(
				`INSERT INTO ${table} SELECT ${text(16)}, ${text(256)}, ${text(36)}, CURRENT_UTCTIMESTAMP FROM "SYS"."DUMMY"
				WHERE NOT EXISTS (SELECT 1 FROM ${table} WHERE "KIND" = ? AND "NAME" = ?)`,
				[...key, this.holder, ...key],
			)
			.then(
				({ rowsAffected }) => rowsAffected > 0,
				(error: unknown) => {
					if (!hasCode(error, HanaCode.uniqueViolated)) throw error;
					return false;
				},
			);
	}

	/** False when someone else has taken it over. */
	async renew(db: CaptureSession): Promise<boolean> {
		return await this.take(db, '"HOLDER" = ?');
	}

	/** The row stays: it tells when the key was last in use. */
	async release(db: CaptureSession): Promise<void> {
		await this.take(db, '"HOLDER" = ?', null);
	}

	private async take(
		{ session, schema }: CaptureSession,
		condition: string,
		next: string | null = this.holder,
	): Promise<boolean> {
		const { rowsAffected } = await session.execute(
			`UPDATE ${controlTable(schema, 'LEASES')} SET "HOLDER" = ?, "RENEWED_AT" = CURRENT_UTCTIMESTAMP
			WHERE "KIND" = ? AND "NAME" = ? AND ${condition}`,
			[next, this.kind, this.name, this.holder],
		);
		return rowsAffected > 0;
	}
}

/** Deletes the leases that nobody holds and no subscription refers to. */
export async function pruneLeases({ session, schema }: CaptureSession): Promise<void> {
	await session.execute(
		`DELETE FROM ${controlTable(schema, 'LEASES')} WHERE "KIND" <> 'job' AND NOT (${IS_HELD}) AND "NAME" NOT IN (
			SELECT "CHECKPOINT_KEY" FROM ${controlTable(schema, 'SUBSCRIPTIONS')} WHERE "PHASE" <> 'released')`,
	);
}
