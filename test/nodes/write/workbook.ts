import { strToU8, zipSync } from 'fflate';

/** A number in one of the formats below, or a cell's own XML. */
export const styled = (number, format) => ({
	attributes: `s="${STYLES[format]}"`,
	xml: `<v>${number}</v>`,
});
export const raw = (attributes, xml) => ({ attributes, xml });

const STYLES = { date: 1, time: 2, dateTime: 3, zeros: 4, money: 5 };
const STYLES_XML = `<styleSheet><numFmts>
	<numFmt numFmtId="164" formatCode="[$-407]dd\\.mm\\.yyyy\\ hh:mm;@"/>
	<numFmt numFmtId="165" formatCode="000000"/>
	<numFmt numFmtId="166" formatCode="0.00 &quot;days&quot;;[Red]-0.00"/></numFmts>
	<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
	<cellXfs>${[0, 14, 21, 164, 165, 166].map((id) => `<xf numFmtId="${id}"/>`).join('')}</cellXfs></styleSheet>`;

/** An xlsx file as Excel lays it out. `sheets` maps names to rows; a name in brackets is hidden. */
export function workbook(sheets, { date1904 = 'false', parts = {} } = {}) {
	const strings = [];
	const cellOf = (value) => {
		if (typeof value === 'object') return value;
		if (typeof value === 'string') return raw('t="s"', `<v>${strings.push(value) - 1}</v>`);
		return raw(typeof value === 'boolean' ? 't="b"' : '', `<v>${Number(value)}</v>`);
	};
	const rowXml = (cells, row) => {
		const xml = cells.map((value, at) => {
			if (value === null) return '';
			const { attributes, xml } = cellOf(value);
			return `<c r="${String.fromCharCode(65 + at)}${row + 1}" ${attributes}>${xml}</c>`;
		});
		return cells.length > 0 ? `<row r="${row + 1}">${xml.join('')}</row>` : '';
	};
	const names = Object.keys(sheets);
	const link = (id, type, target) =>
		`<Relationship Id="${id}" Type="x/${type}" Target="${target}"/>`;
	const files = Object.fromEntries(
		names.map((name, at) => [
			`xl/worksheets/s${at}.xml`,
			`<worksheet><sheetData>${sheets[name].map(rowXml).join('')}</sheetData></worksheet>`,
		]),
	);
	Object.assign(files, {
		'xl/workbook.xml': `<workbook><workbookPr date1904="${date1904}"/><sheets>${names
			.map(
				(name, at) =>
					`<sheet name="${name}" r:id="r${at}"${name[0] === '(' ? ' state="hidden"' : ''}/>`,
			)
			.join('')}</sheets></workbook>`,
		'xl/_rels/workbook.xml.rels': `<Relationships>${[
			...names.map((_, at) => link(`r${at}`, 'worksheet', `worksheets/s${at}.xml`)),
			link('a', 'styles', '/xl/styles.xml'),
			link('b', 'sharedStrings', 'sharedStrings.xml'),
		].join('')}</Relationships>`,
		'xl/styles.xml': STYLES_XML,
		'xl/sharedStrings.xml': `<sst>${strings.map((text) => `<si><t>${text}</t></si>`).join('')}</sst>`,
		...parts,
	});
	return Buffer.from(
		zipSync(Object.fromEntries(Object.entries(files).map(([name, xml]) => [name, strToU8(xml)]))),
	);
}
