import { formOf, timesIn } from '../../fixtures/form';

test.each([
	['insert', {}, 0],
	['insert', { skipDuplicates: true }, 1],
	['insert', { createTable: true }, 1],
	['insert', { createTable: true, skipDuplicates: true }, 1],
	['upsert', {}, 1],
	['upsert', { skipDuplicates: true }, 1],
	['replace', {}, 0],
])('%s with %j has Key Columns %i times', (operation, options, times) => {
	const form = formOf('sapHanaWrite', { operation, options: { keyColumns: ['ID'], ...options } });
	expect(timesIn(form.options, 'keyColumns')).toBe(times);
	expect(form.parameters.options.keyColumns).toEqual(times ? ['ID'] : undefined);
});
