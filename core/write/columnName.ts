import { matchName } from '../sql/identifier';

/** A spreadsheet's header may be wrapped in its cell, or hold no-break spaces and full-width brackets. */
export const columnFor = (field: string, columns: string[]): string | undefined =>
	matchName(field, columns) ?? matchName(field.normalize('NFKC').replace(/\s+/g, ' '), columns);
