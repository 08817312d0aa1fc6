import { requireQuery } from '../../core/sql/guard';
import { sqlFields } from '../shared/statement/fields';
import { StatementSource } from '../shared/statement/source';
import type { QueryOperation } from './output';

export const fields = sqlFields('WHERE WERKS = ((plant))');

export const operation: QueryOperation = (context, output) => {
	const source = new StatementSource(context, requireQuery);
	return (itemIndex) => {
		const compiled = source.forItem(itemIndex);
		return async (session) => await output.query(session, () => compiled, itemIndex);
	};
};
