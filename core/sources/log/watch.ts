import { EventEmitter, once } from 'node:events';

import type { TableName } from '../../catalog/table';
import { pause } from '../../retry';
import { withSignal } from '../../pipeline/signals';
import { captureId } from './capture/names';

/** One table as a poll saw it. A field is absent when its capture or subscription is gone. */
export interface Sighting {
	/** When the poll began, by `performance.now()`. */
	at: number;
	/** When this trigger last stamped the log. */
	stampedAt: number;
	/** The capture's epoch and revision. */
	version?: string;
	lastBatch?: number;
	subscriptionRevision?: number;
	catalogHash?: string;
}

/** Tells those who work on one table when to take a look of their own. Nothing is decided from it. */
export class Watch {
	readonly id: string;
	sighting: Sighting = { at: 0, stampedAt: 0 };
	private readonly events = new EventEmitter();

	constructor(readonly tableName: TableName) {
		this.id = captureId(tableName);
	}

	report(sighting: Sighting): void {
		this.sighting = sighting;
		this.events.emit('polled');
	}

	/** Also returns when the signal fires, or after `atMostMs`. */
	async until(
		isNews: (sighting: Sighting) => boolean,
		outer: AbortSignal,
		atMostMs?: number,
	): Promise<void> {
		await withSignal(outer, async (signal, end) => {
			if (atMostMs !== undefined) void pause(atMostMs, signal).then(end);
			while (!signal.aborted && !isNews(this.sighting)) {
				await once(this.events, 'polled', { signal }).catch(() => undefined);
			}
		});
	}
}
