import { fullName } from '../../catalog/table';
import type { ResultColumn } from '../../driver/session';
import { InputError } from '../../errors';
import { matchName } from '../../sql/identifier';
import { typeSql } from '../../sql/type';
import { familyOf } from '../../values/family';
import type { Selection } from '../table/selection';
import { holdsDate, holdsTimeOfDay, isSapTimestamp, standsAlone } from './scale';

const CHANGED =
	/^(?:AEDAT|AEZET|AEUHR|AEZEIT|AETIM|LAEDA|UDATE|UTIME|UPD_TMSTMP)$|UPDAT|CHANGE|MODIF/i;
const MAX_SUGGESTIONS = 5;

export const USABLE =
	'Choose a timestamp, a date or a rising number, or a date together with its time of day';

function likelihood({ name, type }: ResultColumn): number {
	const isMoment = holdsDate(type) || isSapTimestamp(type);
	const isTime = holdsTimeOfDay(type) && /T(?:S|IME?)$|ZE|UHR/i.test(name);
	if (CHANGED.test(name)) return isMoment ? 5 : isTime ? 4 : 2;
	if (familyOf(type) === 'timestamp' || isSapTimestamp(type)) return 3;
	return isMoment ? 1 : 0;
}

/** The columns that can be part of a cursor, the likely ones first. */
export const cursorCandidates = <Column extends ResultColumn>(columns: Column[]): Column[] =>
	columns
		.filter(({ type }) => standsAlone(type) || holdsTimeOfDay(type))
		.sort((a, b) => likelihood(b) - likelihood(a));

/** A date comes before its time, in whichever order they were picked. */
export function requireCursorColumns(
	{ table, available }: Selection,
	typed: string[],
): ResultColumn[] {
	const names = available.columns.map(({ name }) => name);
	const likely = cursorCandidates(available.columns).slice(0, MAX_SUGGESTIONS);
	const example = likely.length > 0 ? `, such as ${likely.map(({ name }) => name).join(', ')}` : '';
	// All in the message, since n8n shows only that when an activation fails.
	const refuse = (why: string): InputError =>
		new InputError(
			`${fullName(table)} ${why}. ${USABLE}${example}, as Cursor Columns under Table Settings`,
		);
	const found = typed.map((one) => {
		const exact = matchName(one, names);
		if (exact === undefined) throw refuse(`has no column "${one}" that can be a cursor`);
		return available.columns[names.indexOf(exact)];
	});
	const columns = [...new Set(found)].sort((a, b) => +holdsDate(b.type) - +holdsDate(a.type));
	const [first, second, third] = columns;
	if (!first) throw refuse('has no Cursor Columns');
	if (third) throw refuse('has more than two Cursor Columns');
	if (second ? holdsDate(first.type) && holdsTimeOfDay(second.type) : standsAlone(first.type))
		return columns;
	const listed = columns.map(({ name, type }) => `${name} (${typeSql(type)})`).join(' with ');
	throw refuse(`cannot be followed by ${listed}`);
}
