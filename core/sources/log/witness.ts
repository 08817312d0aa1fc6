import type { ChangeEvent } from '../../pipeline/event';
import { generationOf } from '../../pipeline/position';
import type { Slot } from '../../pipeline/slotStore';
import type { Capture, CaptureSession } from './capture/model';
import { controlTable, logTable } from './capture/names';
import type { LogRow } from './queries';
import type { LogCheckpoint } from './subscriptions';

interface Evidence {
	/** The latest position that was handed to the workflow. */
	sent?: string;
	/** The last log row that was read, with the subscriber's generation and the capture's gaps then. */
	row?: { generation: number; gaps: number; batch: number; seq: number; firedAt: string };
}

/**
 * What a reader remembers outside HANA. A restore takes the log and the checkpoint back together, and
 * a copy of n8n moves the checkpoint just as this reader would: only a memory elsewhere shows either.
 */
export class Witness {
	/** False once the checkpoint in memory may differ from the one that HANA holds. */
	isFreshlyLoaded = false;
	private readonly evidence: Evidence;

	constructor(private readonly slot?: Slot) {
		const { sent, row } = (slot?.get() ?? {}) as Evidence;
		this.evidence = { sent, row: row && { ...row } };
	}

	read({ batch, seq, firedAt }: LogRow, generation: number, { gaps }: Capture): void {
		this.evidence.row = { generation, gaps, batch, seq, firedAt };
	}

	sending(events: ChangeEvent[]): void {
		const { op, position } = events[events.length - 1];
		if (op === 'snapshot' || position <= (this.evidence.sent ?? '')) return;
		this.evidence.sent = position;
		this.slot?.set(structuredClone(this.evidence));
	}

	/** The row's time is compared too, since a restored log soon uses the same numbers again. */
	async seesRestore(
		{ session, schema }: CaptureSession,
		generation: number,
		capture: Capture,
	): Promise<boolean> {
		const { sent, row } = this.evidence;
		if (sent !== undefined && generationOf(sent) > generation) return true;
		// A gap counted since then may be a dropped log.
		if (!row || row.generation < generation || row.gaps < capture.gaps) return false;
		const { rows } = await session.query(
			`SELECT 1 FROM ${logTable(schema, capture.id)} WHERE "SEQ" = ? AND "FIRED_AT" = ?
			UNION ALL SELECT 1 FROM ${controlTable(schema, 'CAPTURES')} WHERE "ID" = ? AND "PURGED_THROUGH" >= ?`,
			[row.seq, row.firedAt, capture.id, row.batch],
		);
		return rows.length === 0;
	}

	seesOtherReader({ delivered }: LogCheckpoint): boolean {
		const { sent } = this.evidence;
		return sent !== undefined && Object.values(delivered).some((position) => position > sent);
	}
}
