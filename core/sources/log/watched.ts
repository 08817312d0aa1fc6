import { EventEmitter, once } from 'node:events';

import type { Capture } from './capture/model';
import { captureId } from './capture/names';
import type { TableName } from '../../catalog/table';
import type { TableSettings } from './settings';

export interface FollowedTable {
	tableName: TableName;
	table: TableSettings;
}

/** What the last poll found out about one table. It emits `polled` after each. */
export class Watched extends EventEmitter {
	readonly id: string;
	readonly tableName: TableName;
	readonly table: TableSettings;
	/** Undefined once the capture or the subscription is gone. */
	capture?: Capture;
	/** The last batch that can be read. */
	head = 0;
	/** Set when the head moves back, as after a restore of the database, until the follower has acted. */
	wasRestored = false;
	subscriptionRevision = 0;
	/** Of the catalog and the stored state. A repair is due when it is not the one last looked into. */
	fingerprint?: string;

	constructor({ tableName, table }: FollowedTable) {
		super();
		this.id = captureId(tableName);
		this.tableName = tableName;
		this.table = table;
	}

	async nextPoll(signal: AbortSignal): Promise<void> {
		await once(this, 'polled', { signal }).catch(() => undefined);
	}
}
