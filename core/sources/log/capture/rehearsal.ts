import { Failure } from '../../../errors';
import type { Json } from '../../../values/json';
import type { CaptureSession } from './model';
import { isSqlError, Scratch, type ScratchName } from './scratch';

interface RehearsalStage {
	scratch: Scratch;
	table: ScratchName;
	log: string;
}

/** Something that HANA must do, or changes would be lost with no error. Check System lists them too. */
export interface Essential {
	assumption: string;
	expected: Json;
	/** Starts from the rows 1 and 2, and an empty log. */
	observe(stage: RehearsalStage): Promise<Json>;
}

const NOTE = 'a😀é漢'.repeat(1500);

/** As `U 1 2`: the operation, the old key and the new key. */
async function logged(
	{ scratch, log }: RehearsalStage,
	...statements: string[]
): Promise<string[]> {
	await scratch.run(...statements);
	const rows = await scratch.rows(`SELECT "OP", "O1", "N1" FROM ${log}`);
	return rows.map((row) => row.filter((value) => value !== null).join(' ')).sort();
}

export const ESSENTIALS = {
	rowTriggers: {
		assumption: 'A trigger fires once for each row, with its old and new key, also when keys shift',
		expected: ['D 3', 'I 1', 'U 1 2', 'U 2 3'],
		observe: async (stage) =>
			await logged(
				stage,
				`UPDATE ${stage.table} SET ID = ID + 1`,
				`INSERT INTO ${stage.table} (ID) VALUES (1)`,
				`DELETE FROM ${stage.table} WHERE ID = 3`,
			),
	},
	upsertAndMerge: {
		assumption: 'UPSERT and MERGE fire the trigger of what they did to each row',
		expected: ['I 3', 'I 4', 'U 1 1', 'U 2 2'],
		observe: async (stage) =>
			await logged(
				stage,
				`UPSERT ${stage.table} (ID, AMOUNT) VALUES (1, 7) WITH PRIMARY KEY`,
				`UPSERT ${stage.table} (ID, AMOUNT) VALUES (3, 7) WITH PRIMARY KEY`,
				`MERGE INTO ${stage.table} AS T
				USING (SELECT 2 AS ID FROM SYS.DUMMY UNION ALL SELECT 4 AS ID FROM SYS.DUMMY) AS S ON T.ID = S.ID
				WHEN MATCHED THEN UPDATE SET T.AMOUNT = 7 WHEN NOT MATCHED THEN INSERT (ID) VALUES (S.ID)`,
			),
	},
	exactValues: {
		assumption: 'A trigger sees whole, exact values, LOBs included',
		expected: { decimal: true, timestamp: true, lob: true },
		async observe({ scratch, table, log }) {
			await scratch.session.transaction(async () => {
				await scratch.session.execute(`INSERT INTO ${table} VALUES (3, ?, ?, ?)`, [
					'1234567890123456789012345678.0123456789',
					'2026-03-01 13:14:15.1234567',
					NOTE,
				]);
			});
			const [row] = await scratch.rows(`SELECT AMOUNT, MOMENT, NOTE FROM ${table} WHERE ID = 3`);
			const [image = []] = await scratch.rows(`SELECT "N2", "N3", "N4" FROM ${log}`);
			const [decimal, timestamp, lob] = row.map((value, at) => value === image[at]);
			return { decimal, timestamp, lob };
		},
	},
	atomicBlock: {
		assumption: 'A DO block is one transaction, and what its triggers log is undone with it',
		expected: { logged: [], rows: 2 },
		async observe(stage) {
			const { scratch, table } = stage;
			const block = `DO BEGIN SEQUENTIAL EXECUTION
				INSERT INTO ${table} (ID) VALUES (3); SIGNAL SQL_ERROR_CODE 10001; END`;
			await scratch.run(block).catch((error: unknown) => {
				if (!isSqlError(error) || error.code !== 10001) throw error;
			});
			const rows = await scratch.rows(`SELECT ID FROM ${table}`);
			return { logged: await logged(stage), rows: rows.length };
		},
	},
} satisfies Record<string, Essential>;

const stages = new WeakMap<Scratch, Promise<RehearsalStage>>();

async function createStage(scratch: Scratch): Promise<RehearsalStage> {
	const table = await scratch.table(
		'ID INTEGER PRIMARY KEY, AMOUNT DECIMAL(38,10), MOMENT TIMESTAMP, NOTE NCLOB',
	);
	return { scratch, table, log: (await scratch.capture(table)).log };
}

/** All of a run's essentials share one table, since creating triggers is what takes time. */
export async function rehearse(scratch: Scratch, essential: Essential): Promise<Json> {
	if (!stages.has(scratch)) stages.set(scratch, createStage(scratch));
	const stage = (await stages.get(scratch)) as RehearsalStage;
	await scratch.run(
		`DELETE FROM ${stage.table}`,
		`INSERT INTO ${stage.table} (ID) SELECT 1 FROM SYS.DUMMY UNION ALL SELECT 2 FROM SYS.DUMMY`,
		`DELETE FROM ${stage.log}`,
	);
	return await essential.observe(stage);
}

/** For a capture schema's first use. Refuses a system on which triggers would lose changes in silence. */
export async function requireEssentials(db: CaptureSession): Promise<void> {
	const scratch = await Scratch.open(db);
	try {
		for (const essential of Object.values<Essential>(ESSENTIALS)) {
			const { assumption, expected } = essential;
			const seen = await rehearse(scratch, essential).catch((error: unknown) => {
				// What HANA refuses aloud is no silent loss, and the installation explains it better.
				if (!isSqlError(error)) throw error;
			});
			if (seen === undefined || JSON.stringify(seen) === JSON.stringify(expected)) continue;
			throw new Failure(
				`Triggers would lose changes on this system, so none were installed. This does not hold: ${assumption}`,
				{
					hint: `Expected ${JSON.stringify(expected)}, and saw ${JSON.stringify(seen)}. Detect changes by a column instead, and report the output of CDC Admin's Check System.`,
				},
			);
		}
	} finally {
		// If the connection is gone, the next run drops them.
		await scratch.clear().catch(() => undefined);
	}
}
