import type { SqlType } from '../driver/session';

export interface TableName {
	schema: string;
	name: string;
}

export interface TableColumn {
	name: string;
	type: SqlType;
	nullable: boolean;
	/** As the catalog prints it; absent when the column has none. */
	defaultValue?: string;
	/** `always` columns cannot be written; `byDefault` is an identity that can. */
	generated?: 'always' | 'byDefault';
	comment?: string;
	/** It has a mask. Whether this user reads through it is for masks.ts to say. */
	masked?: true;
}

/** A table or view, under its exact names. */
export interface Table extends TableName {
	kind: 'table' | 'view';
	columns: TableColumn[];
	/** Empty when there is none. */
	primaryKey: string[];
}

/** A table's name in messages. */
export const fullName = ({ schema, name }: TableName): string => `${schema}.${name}`;
