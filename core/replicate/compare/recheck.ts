import type { SqlRow } from '../../driver/session';
import { pause } from '../../retry';
import { digestOf } from '../sql/ledger';
import { differencesIn, type Difference } from './differences';
import type { Findings } from './findings';
import type { SideName } from './hashed';
import type { Pair } from './pair';
import { inBatches, keysInMemory } from './suspects';

const MAX_LOOKS = 5;

/** A difference without its rows, which may be large. */
interface Doubt extends Pick<Difference, 'kind' | 'key' | 'columns'> {
	stored: SqlRow;
	/** Tells whether the target's row has changed since. */
	digest: string;
}

const sideOf = ({ kind }: Doubt): SideName => (kind === 'extra' ? 'target' : 'source');

/** Holds differences back until changes on their way have had time to arrive. */
export class Recheck {
	private doubts = new Map<string, Doubt>();
	private described = 0;

	constructor(
		private readonly pair: Pair,
		private readonly findings: Findings,
		private readonly wait: { ms: number; signal?: AbortSignal },
	) {}

	async add(differences: Difference[]): Promise<void> {
		for (const difference of differences) this.keep(difference);
		if (this.doubts.size >= keysInMemory(this.pair)) await this.settle();
	}

	/** Looks again for as long as that clears rows, as it does while a backlog is being applied. */
	async settle(): Promise<void> {
		for (let looks = 0; looks < MAX_LOOKS && this.doubts.size > 0 && this.wait.ms > 0; looks++) {
			await pause(this.wait.ms, this.wait.signal);
			const cleared = await this.look();
			this.findings.counts.inFlightCount += cleared;
			if (cleared === 0) break;
		}
		for (const doubt of this.take().values()) this.findings.note(doubt);
	}

	/** A row that keeps changing may never be equal at one moment, so it is enough that it is written. */
	private async look(): Promise<number> {
		const earlier = this.take();
		for (const side of ['target', 'source'] as const) {
			const keys = [...earlier.values()].filter((it) => sideOf(it) === side).map((it) => it.stored);
			for await (const batch of inBatches(this.pair, { side, keys })) {
				for (const difference of await differencesIn(this.pair, batch)) {
					const isStill = earlier.get(idOf(difference))?.digest === heldIn(difference);
					if (isStill) this.keep(difference);
				}
			}
		}
		return earlier.size - this.doubts.size;
	}

	private keep(difference: Difference): void {
		const { kind, key, stored } = difference;
		const isListed = kind === 'different' && this.described++ < this.findings.listLimit;
		const columns = isListed ? difference.columns : undefined;
		this.doubts.set(idOf(difference), { kind, key, stored, columns, digest: heldIn(difference) });
	}

	private take(): Map<string, Doubt> {
		const { doubts } = this;
		[this.doubts, this.described] = [new Map(), 0];
		return doubts;
	}
}

const idOf = ({ key }: Difference): string => JSON.stringify(key);
const heldIn = ({ held }: Difference): string => digestOf(held ?? null);
