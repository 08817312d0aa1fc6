import { fail } from '../errors';

const DAYS = ['sun', 'mon', 'tue', 'wed', 'thu', 'fri', 'sat'];

/** Year, month, day, weekday, hour, minute and second: the least and the greatest value of each. */
const LIMITS = [
	[1000, 9999],
	[1, 12],
	[1, 31],
	[0, 6],
	[0, 23],
	[0, 59],
	[0, 59],
];

function parsePart(part: string, [least, greatest]: number[]): (value: number) => boolean {
	const numbered = part.replace(/[a-z]{3}/g, (day) => String(DAYS.indexOf(day)));
	const [, first, last, step = 1] =
		/^(?:\*|(\d+)(?::(\d+))?)(?:\/([1-9]\d*))?$/.exec(numbered) ?? fail(8, `cron field ${part}`);
	const [from, to] = [Number(first ?? least), Number(last ?? first ?? greatest)];
	if (from < least || to > greatest) fail(8, `cron field ${part}`);
	return (value) => value >= from && value <= to && value % Number(step) === 0;
}

/** Tells whether a second, in UTC, is one that the expression names. */
export function parseCron(cron: string): (at: Date) => boolean {
	const texts = cron.trim().toLowerCase().split(/\s+/);
	if (texts.length !== LIMITS.length) fail(8, 'a cron expression has seven fields');
	const fields = texts.map((text, at) =>
		text.split(',').map((part) => parsePart(part, LIMITS[at])),
	);
	return (at) => {
		const day = [at.getUTCFullYear(), at.getUTCMonth() + 1, at.getUTCDate(), at.getUTCDay()];
		const values = [...day, at.getUTCHours(), at.getUTCMinutes(), at.getUTCSeconds()];
		return fields.every((parts, index) => parts.some((matches) => matches(values[index])));
	};
}
