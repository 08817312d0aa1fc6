import { createHash } from 'node:crypto';

import { Failure, InputError } from '../../errors';
import type { Applied } from '../chain';
import { inCase, renameOf, type Mapping } from '../mapping';
import type { Bucket } from './bucket';
import type { LakeColumn } from './columns';

const FORMAT = 1;
const LEDGER = '_ledger/table.json';
const SEGMENT = /^(?!\.+$)[\p{L}\d_.=-]+$/u;

/**
 * What the next page of a table builds on. It is written after the files that it counts, and the
 * view does not read it. So one that is out of date can cause a needless copy, but no wrong row.
 */
export interface LakeLedger {
	subscription: string;
	/** Tells whether another subscription delivers the very same rows. */
	rows: string;
	/** Where the subscriptions stood that this one has taken the table from. */
	replaced: Array<{ subscription: string; position?: string }>;
	/** While a copy is open it stays at copyStart, and each partition has a ledger of its own. */
	progress: Applied;
	/** Rises with each generation. Those of two subscriptions could not be compared. */
	load: number;
	/** The load of the last complete copy that replaced all rows, or 0. */
	base: number;
	/** The load's first file, which an emptied folder or a lifecycle rule takes first. */
	firstFile: string;
	key: string[];
	/** Whether the last page came with SAP Values. */
	sapValues: boolean;
	columns: LakeColumn[];
	/** Each source column of the last page, with its name in the files. Null if it was left out. */
	written: Array<[string, string | null]>;
}

/** The folder as typed, as a key prefix. */
export function parseFolder(typed: string): string {
	const segments = typed.trim().split('/').filter(Boolean);
	if (segments.every((it) => SEGMENT.test(it))) return segments.map((it) => `${it}/`).join('');
	throw new InputError(
		`"${typed.slice(0, 100)}" cannot be the Folder`,
		'Give a path within the bucket, such as sap/erp, of letters, digits and _ . = -',
	);
}

/** SAP's names hold slashes, and readers take other marks for patterns. No two names become one. */
const segmentOf = (name: string): string =>
	name.replace(/^\.|[^\w.-]/gu, (mark) => Buffer.from(mark).toString('hex').replace(/../g, '~$&'));

/** One table's files and ledgers. Runs that go side by side never write the same object. */
export class TableFolder {
	readonly name: string;
	private readonly prefix: string;

	constructor(
		private readonly bucket: Bucket,
		{ folder, mapping }: { folder: string; mapping: Mapping },
		table: string,
	) {
		this.name = renameOf(mapping, table) ?? inCase(mapping, table);
		this.prefix = `${folder}${segmentOf(this.name)}/`;
	}

	get address(): string {
		return this.bucket.addressOf(this.prefix);
	}

	get filePattern(): string {
		return `${this.address}load_day=*/*.parquet`;
	}

	/** Its name rests on its content, so a file is never replaced by another. */
	async addFile(load: number, bytes: Buffer): Promise<string> {
		const day = new Date().toISOString().slice(0, 10);
		const digest = createHash('sha256').update(bytes).digest('hex').slice(0, 32);
		const file = `load_day=${day}/${load}-${digest}.parquet`;
		await this.bucket.put(this.prefix + file, bytes);
		return file;
	}

	async hasFile(file: string): Promise<boolean> {
		return await this.bucket.has(this.prefix + file);
	}

	async readLedger(): Promise<LakeLedger | undefined> {
		return await this.read(LEDGER);
	}

	async saveLedger(ledger: LakeLedger): Promise<void> {
		await this.save(LEDGER, ledger);
	}

	/** The greatest position that this load has stored of a partition, or an empty text. */
	async readPartition(load: number, partition: string): Promise<string> {
		const stored = await this.read<{ load: number; position: string }>(partitionLedger(partition));
		return stored?.load === load ? stored.position : '';
	}

	async savePartition(load: number, partition: string, position: string): Promise<void> {
		await this.save(partitionLedger(partition), { load, position });
	}

	private async save(name: string, content: object): Promise<void> {
		const json = JSON.stringify({ ...content, format: FORMAT });
		await this.bucket.put(this.prefix + name, Buffer.from(json));
	}

	private async read<T>(name: string): Promise<T | undefined> {
		const bytes = await this.bucket.get(this.prefix + name);
		if (!bytes) return undefined;
		const content = parseJson(bytes);
		if (content?.format === FORMAT) return content as T;
		throw new Failure(`${this.address}${name} is damaged, or from a newer version`, {
			hint: 'Update this package, or delete that file: the table is then copied again.',
		});
	}
}

const partitionLedger = (partition: string): string =>
	`_ledger/partition-${Number(partition)}.json`;

function parseJson(bytes: Buffer): { format?: unknown } | undefined {
	try {
		return JSON.parse(bytes.toString());
	} catch {
		return undefined;
	}
}
