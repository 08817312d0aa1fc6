/** How a HANA type appears to a client at its data format level. */
import type { Column, HanaType, Parameter } from '../contract';
import { ByteWriter } from './bytes';
import { encodeText } from './cesu8';
import { PartKind, TypeCode as T } from './codes';
import type { Part } from './packet';

export interface WireType {
	code: number;
	length: number;
	scale: number;
}

const FLOATING_SCALE = 32767;

type Mapping = [code: number, length: number, fromLevel?: number, codeBefore?: number];
const TYPES: Record<string, Mapping> = {
	TINYINT: [T.tinyint, 3],
	SMALLINT: [T.smallint, 5],
	INTEGER: [T.integer, 10],
	BIGINT: [T.bigint, 19],
	DECIMAL: [T.decimal, 34],
	SMALLDECIMAL: [T.decimal, 16],
	REAL: [T.real, 7],
	DOUBLE: [T.double, 15],
	BOOLEAN: [T.boolean, 1, 7, T.tinyint],
	CHAR: [T.char, 1],
	NCHAR: [T.nchar, 1],
	VARCHAR: [T.varchar, 5000],
	NVARCHAR: [T.nvarchar, 5000],
	SHORTTEXT: [T.shorttext, 5000, 4, T.nvarchar],
	ALPHANUM: [T.alphanum, 127, 4, T.nvarchar],
	BINARY: [T.binary, 1],
	VARBINARY: [T.varbinary, 5000],
	DATE: [T.daydate, 10, 4, T.date],
	TIME: [T.secondtime, 8, 4, T.time],
	SECONDDATE: [T.seconddate, 19, 4, T.timestamp],
	TIMESTAMP: [T.longdate, 27, 4, T.timestamp],
	CLOB: [T.clob, -1],
	NCLOB: [T.nclob, -1],
	BLOB: [T.blob, -1],
	TEXT: [T.text, -1, 4, T.nclob],
	ST_GEOMETRY: [T.geometry, -1, 5, T.varbinary],
	ST_POINT: [T.point, -1, 5, T.varbinary],
};

export function wireType(type: HanaType, level: number): WireType {
	const [newest, usual, fromLevel = 0, codeBefore = newest] = TYPES[type.name] ?? TYPES.NVARCHAR;
	const code = level >= fromLevel ? newest : codeBefore;
	const length = usual < 0 ? usual : Math.min(type.length ?? usual, 0x7fff);
	if (code !== T.decimal) return { code, length, scale: code === T.longdate ? 7 : 0 };
	if (type.scale === undefined) return { code, length, scale: FLOATING_SCALE };
	const fixed = length <= 18 ? T.fixed8 : length <= 28 ? T.fixed12 : T.fixed16;
	return { code: level >= 8 ? fixed : code, length, scale: type.scale };
}

/** Names follow the fixed-size entries, which refer to them by offset. */
class Names {
	readonly out = new ByteWriter();

	add(name: string | undefined): number {
		if (name === undefined) return -1;
		const offset = this.out.length;
		const bytes = encodeText(name).subarray(0, 255);
		this.out.u8(bytes.length).raw(bytes);
		return offset;
	}
}

const Mode = { mandatory: 1, optional: 2 };
const DIRECTIONS = { in: 1, inout: 2, out: 4 };

export function columnMetadata(columns: Column[], level: number): Part {
	const out = new ByteWriter();
	const names = new Names();
	for (const column of columns) {
		const { code, length, scale } = wireType(column.type, level);
		out.u8(column.nullable === false ? Mode.mandatory : Mode.optional);
		out.u8(code).i16(scale).i16(length).i16(0);
		out.i32(names.add(column.table)).i32(names.add(column.schema));
		out.i32(names.add(column.column ?? column.name)).i32(names.add(column.name));
	}
	const data = out.raw(names.out.finish()).finish();
	return { kind: PartKind.columnMetadata, count: columns.length, data };
}

export function parameterMetadata(parameters: Parameter[], level: number): Part {
	const out = new ByteWriter();
	const names = new Names();
	for (const parameter of parameters) {
		const { code, length, scale } = wireType(parameter.type, level);
		out.u8(Mode.optional).u8(code).u8(DIRECTIONS[parameter.direction]).u8(0);
		out.i32(names.add(parameter.name)).i16(length).i16(scale).i32(0);
	}
	const data = out.raw(names.out.finish()).finish();
	return { kind: PartKind.parameterMetadata, count: parameters.length, data };
}
