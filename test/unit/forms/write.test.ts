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

test.each([
	['insert', {}, 0],
	['insert', { evolveSchema: false }, 0],
	['insert', { createTable: true }, 1],
	['insert', { createTable: true, evolveSchema: false }, 1],
	['insert', { createTable: true, evolveSchema: true }, 1],
	['insert', { evolveSchema: true }, 1],
	['update', { evolveSchema: true }, 1],
	['delete', { evolveSchema: true }, 0],
])('%s with %j has the settings for new columns %i times', (operation, options, times) => {
	const form = formOf('sapHanaWrite', {
		operation,
		options: { keepCase: true, numbersAsDecimal: true, ...options },
	});
	expect(timesIn(form.fields, 'columnFields')).toBe(times);
	for (const name of ['keepCase', 'numbersAsDecimal']) {
		expect(timesIn(form.options, name)).toBe(times);
		expect(form.parameters.options[name]).toBe(times ? true : undefined);
	}
});
