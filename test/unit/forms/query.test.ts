import { formOf, timesIn } from '../../fixtures/form';

test.each([
	['SELECT 1 FROM DUMMY', 0],
	['SELECT * FROM T WHERE A = {{ $json.a }}', 0],
	['SELECT * FROM T WHERE A = {{ $json.a }} AND B = ((b))', 1],
	['\n{{ $json.statement }};', 1],
])('%j has Parameters and their rules %i times', (sql, times) => {
	for (const type of ['sapHanaQuery', 'sapHanaExecute']) {
		const { fields } = formOf(type, { sql });
		expect(timesIn(fields, 'parameters')).toBe(times);
		expect(timesIn(fields, 'parameterRules')).toBe(times);
	}
});

test.each([
	[0, 0],
	[1, 0],
	[2, 1],
])('with %i conditions, Combine Conditions shows %i times and keeps its value', (length, times) => {
	const conditions = Array.from({ length }, () => ({ column: 'A' }));
	const form = formOf('sapHanaQuery', {
		operation: 'select',
		where: { conditions },
		combine: 'or',
	});
	expect(timesIn(form.fields, 'combine')).toBe(times);
	expect(form.parameters.combine).toBe('or');
});

test.each([
	[{}, 0],
	[{ maxRows: 50_000 }, 1],
	[{ maxRows: '={{ $json.rows }}' }, 1],
	[{ maxSize: 40 }, 1],
	[{ maxRows: 5, maxSize: 1 }, 1],
])('with %j, Fail at a Limit shows %i times', (limits, times) => {
	for (const type of ['sapHanaQuery', 'sapHanaExecute']) {
		const form = formOf(type, { options: { failAtLimit: true, ...limits } });
		expect(timesIn(form.options, 'failAtLimit')).toBe(times);
		expect(form.parameters.options.failAtLimit).toBe(times ? true : undefined);
	}
});

test.each([
	[{}, 1],
	[{ binaryAsFiles: true }, 0],
	[{ file: 'csv' }, 0],
])('with %j, binary values are offered as text %i times', (options, times) => {
	expect(timesIn(formOf('sapHanaQuery', { options }).options, 'binaryAsText')).toBe(times);
});
