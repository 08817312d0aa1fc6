import { fitsPatterns, parsePatterns } from '../../../core/catalog/patterns';

test('patterns may be typed with commas, semicolons, lines, spaces and quotes', () => {
	expect(parsePatterns(' VB*;"LIKP",\r\n ! *_BAK ,')).toEqual({
		include: ['VB*', 'LIKP'],
		exclude: ['*_BAK'],
	});
	expect(parsePatterns(' , ')).toBeUndefined();
	expect(() => parsePatterns('!VBAK')).toThrow('only leaves tables out');
});

test.each([
	['vb*', 'VBAK', true],
	['VB*', 'XVBAK', false],
	['VBAK', 'VBAKVBAK', false],
	['*A*A', 'A', false],
	['/BIC/*0*', '/BIC/A00', true],
	['V?A_', 'VBAK', false],
	['*, !*_BAK', 'VBAK_BAK', false],
])('%s and %s: %s', (text, name, fits) => {
	expect(fitsPatterns(parsePatterns(text), name)).toBe(fits);
});
