import { pause } from '../../retry';

/** One rows-per-second budget for all of a trigger's copies. */
export class Throttle {
	private freeAt = 0;

	constructor(private readonly rowsPerSecond: number) {}

	/** Waits for the next turn, and returns how many of the wanted rows it allows. */
	async take(wanted: number, signal: AbortSignal): Promise<number> {
		if (this.rowsPerSecond === 0) return wanted;
		const rows = Math.min(wanted, Math.ceil(this.rowsPerSecond));
		const now = performance.now();
		const turn = Math.max(this.freeAt, now);
		this.freeAt = turn + (rows / this.rowsPerSecond) * 1000;
		await pause(turn - now, signal);
		return rows;
	}
}
