import type { SqlType, SqlValue } from '../../driver/session';
import { valueReader } from '../../values/read';

export type TextReader = (value: SqlValue) => string | null;

/** A value as items have it, as text with every digit. A fixed DECIMAL has its full scale. */
export function textReader(type: SqlType): TextReader {
	const read = valueReader(type, { numbersAsText: true });
	const general: TextReader = (value) => {
		const json = read(value);
		return json === null || typeof json === 'string' ? json : `${json}`;
	};
	if (type.scale === undefined) return general;
	// The drivers give most decimals in this form already, which spares the arithmetic.
	const fraction = type.scale > 0 ? String.raw`\.\d{${type.scale}}` : '';
	const finished = new RegExp(String.raw`^(?!-[0.]+$)-?(?:0|[1-9]\d*)${fraction}$`);
	return (value) => (typeof value === 'string' && finished.test(value) ? value : general(value));
}
