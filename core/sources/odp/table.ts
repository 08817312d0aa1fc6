import type { Table } from '../../catalog/table';
import type { SqlType } from '../../driver/session';
import type { EntitySet, Property } from './metadata';

const MAX_VARYING_LENGTH = 5000;
const MAX_PRECISION = 38;
const FLOATING_PRECISION = 34;

const PLAIN_TYPES = new Map([
	['Edm.Boolean', 'BOOLEAN'],
	['Edm.Byte', 'TINYINT'],
	['Edm.SByte', 'SMALLINT'],
	['Edm.Int16', 'SMALLINT'],
	['Edm.Int32', 'INTEGER'],
	['Edm.Int64', 'BIGINT'],
	['Edm.Single', 'REAL'],
	['Edm.Double', 'DOUBLE'],
	['Edm.Time', 'TIME'],
	['Edm.DateTimeOffset', 'TIMESTAMP'],
]);

/** The HANA type that holds a property's values. A complex type has none. */
export function sqlTypeOf(property: Property, isKey = false): SqlType | undefined {
	const { type, maxLength, precision, scale } = property;
	const sized = (name: string, lob: string): SqlType => {
		// A LOB cannot be a key.
		const length = maxLength || (isKey ? MAX_VARYING_LENGTH : Infinity);
		return length <= MAX_VARYING_LENGTH ? { name, length } : { name: lob };
	};
	switch (type) {
		case 'Edm.String':
			return sized('NVARCHAR', 'NCLOB');
		case 'Edm.Binary':
			return sized('VARBINARY', 'BLOB');
		case 'Edm.Guid':
			return { name: 'NVARCHAR', length: 36 };
		case 'Edm.DateTime':
			return { name: property.dateOnly ? 'DATE' : 'TIMESTAMP' };
		case 'Edm.Decimal': {
			if (!precision || precision > MAX_PRECISION) return { name: 'DECIMAL' };
			const floating = scale === undefined && precision <= FLOATING_PRECISION;
			return { name: 'DECIMAL', ...(!floating && { length: precision, scale: scale ?? 0 }) };
		}
		default: {
			const name = PLAIN_TYPES.get(type);
			return name === undefined ? undefined : { name };
		}
	}
}

/** An entity set as Replicate sees a source table. */
export function tableOf(set: EntitySet): Table {
	const columns = set.properties.flatMap((property) => {
		const type = sqlTypeOf(property, set.key.includes(property.name));
		// Nullable="false" is no promise: an empty ABAP date still arrives as null.
		return type ? [{ name: property.name, type, nullable: true, comment: property.label }] : [];
	});
	return { schema: set.service, name: set.name, kind: 'view', columns, primaryKey: set.key };
}
