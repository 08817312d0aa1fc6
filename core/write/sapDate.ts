import { requireColumn } from '../catalog/lookup';
import type { Table } from '../catalog/table';
import type { SqlType } from '../driver/session';
import { InputError } from '../errors';
import { typeSql } from '../sql/type';
import { familyOf } from '../values/family';
import type { WriteOptions } from '../values/options';
import { valueWriter } from '../values/write';

export const SAP_DATE_HINT =
	'If the column holds SAP dates such as 20260301, or times such as 131415, list it in the option "SAP Date Columns".';

const TIMS_LENGTH = 6;

/** The exact names of the columns that the user listed. */
export function sapDateNames(table: Table, typed: string[]): string[] {
	return typed.map((one) => {
		const { name, type } = requireColumn(table, one);
		if (familyOf(type) === 'text') return name;
		throw new InputError(
			`"${name}" is ${typeSql(type)}, and SAP's dates are text`,
			'Take it out of "SAP Date Columns".',
		);
	});
}

/** Any spelling of a date as SAP's DATS or, for a column of six characters, of a time as its TIMS. */
export function sapDateWriter(type: SqlType, options: WriteOptions): (value: unknown) => string {
	const isTime = type.length === TIMS_LENGTH;
	const write = valueWriter({ name: isTime ? 'TIME' : 'DATE' }, options);
	return (value) => String(write(value) ?? '0'.repeat(isTime ? 6 : 8)).replace(/\D/g, '');
}
