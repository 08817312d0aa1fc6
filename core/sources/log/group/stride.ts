/** How many things to try at a time, when their size shows only once they are read. */
export class Stride {
	length: number;

	constructor(private readonly longest: number) {
		this.length = longest;
	}

	tooMany(count: number): void {
		this.length = Math.ceil(count / 2);
	}

	/** `share` is how much of the limit they took. */
	fitted(share: number): void {
		if (share < 0.4) this.length = Math.min(2 * this.length, this.longest);
	}
}
