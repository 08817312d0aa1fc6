import { type AbapTable, createTable } from '../../../scripts/demo/abap';
import { ELEMENTS, ERP_STATEMENTS } from '../../../scripts/demo/erp';
import type { Hana } from '../../fixtures/hana';

export async function runAll(hana: Hana, statements: string[]) {
	for (const statement of statements) await hana.sql(statement);
}

/** The demo's ERP, in the fixture's schema. */
export const createErp = (hana: Hana) => runAll(hana, ERP_STATEMENTS);

export const addAbapTable = (hana: Hana, name: string, table: Omit<AbapTable, 'texts'>) =>
	runAll(hana, createTable(name, { texts: [name], ...table }, ELEMENTS));
