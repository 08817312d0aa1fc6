/** The numbers below 1,000, and the same padded to each width up to three. */
const PLAIN = Array.from({ length: 1000 }, (_, n) => String(n));
const PADDED = [0, 1, 2, 3].map((width) =>
	PLAIN.slice(0, 10 ** width).map((digits) => (width === 0 ? '' : digits.padStart(width, '0'))),
);

/**
 * A fixed DECIMAL, which is a count of its last place. Groups of digits are looked up, since
 * `String` keeps each result in a cache that the collector then has to go through.
 */
export function fixedText(units: number, scale: number): string {
	let rest = Math.abs(units);
	let text = '';
	for (let places = scale; places > 0; places -= 3) {
		const group = PADDED[Math.min(places, 3)];
		const above = Math.floor(rest / group.length);
		text = group[rest - above * group.length] + text;
		rest = above;
	}
	if (scale > 0) text = `.${text}`;
	while (rest >= 1000) {
		const above = Math.floor(rest / 1000);
		text = PADDED[3][rest - above * 1000] + text;
		rest = above;
	}
	return (units < 0 ? '-' : '') + PLAIN[rest] + text;
}
