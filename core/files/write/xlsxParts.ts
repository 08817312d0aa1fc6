import { type CellForm, TEXT_FORMAT } from './xlsxCells';

const PROLOG = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = 'http://schemas.openxmlformats.org';
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATIONS = `${SCHEMAS}/officeDocument/2006/relationships`;
/** Lower numbers are Excel's built-in formats. */
const FIRST_FORMAT_ID = 164;

export const SHEET_PATH = 'xl/worksheets/sheet1.xml';
export const SHEET_END = '</sheetData></worksheet>';

/** The styles of a workbook, by their index in styles.xml: the plain one, the header, then a format each. */
export class Styles {
	readonly header = 1;
	readonly formats: string[];

	constructor(forms: CellForm[]) {
		this.formats = [...new Set([TEXT_FORMAT, ...forms.map(({ format }) => format)])];
	}

	of(format: string): number {
		return 2 + this.formats.indexOf(format);
	}
}

/** Everything in a workbook but its sheet, by path. */
export function workbookParts({ formats }: Styles): Array<[path: string, xml: string]> {
	const override = (path: string, type: string): string =>
		`<Override PartName="/${path}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
	const parts = {
		'[Content_Types].xml':
			`<Types xmlns="${SCHEMAS}/package/2006/content-types">` +
			'<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' +
			'<Default Extension="xml" ContentType="application/xml"/>' +
			override('xl/workbook.xml', 'sheet.main') +
			override(SHEET_PATH, 'worksheet') +
			override('xl/styles.xml', 'styles') +
			'</Types>',
		'_rels/.rels': relationships({ officeDocument: 'xl/workbook.xml' }),
		'xl/workbook.xml': `<workbook ${MAIN} xmlns:r="${RELATIONS}"><sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`,
		'xl/_rels/workbook.xml.rels': relationships({
			worksheet: 'worksheets/sheet1.xml',
			styles: 'styles.xml',
		}),
		'xl/styles.xml': styleSheet(formats),
	};
	return Object.entries(parts).map(([path, xml]) => [path, PROLOG + xml]);
}

/** The sheet up to its first row, which stays in view. */
export function sheetStart(widths: number[]): string {
	const columns = widths.map(
		(width, at) => `<col min="${at + 1}" max="${at + 1}" width="${width}" customWidth="1"/>`,
	);
	return (
		`${PROLOG}<worksheet ${MAIN}><sheetViews><sheetView workbookViewId="0">` +
		'<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>' +
		`</sheetView></sheetViews><cols>${columns.join('')}</cols><sheetData>`
	);
}

function relationships(targets: Record<string, string>): string {
	const each = Object.entries(targets).map(
		([type, target], at) =>
			`<Relationship Id="rId${at + 1}" Type="${RELATIONS}/${type}" Target="${target}"/>`,
	);
	return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${each.join('')}</Relationships>`;
}

function styleSheet(formats: string[]): string {
	const list = (tag: string, members: string[]): string =>
		`<${tag} count="${members.length}">${members.join('')}</${tag}>`;
	const font = (weight: string): string =>
		`<font>${weight}<sz val="11"/><name val="Calibri"/></font>`;
	const fill = (pattern: string): string => `<fill><patternFill patternType="${pattern}"/></fill>`;
	const style = (formatId: number, fontId: number): string =>
		`<xf numFmtId="${formatId}" fontId="${fontId}" fillId="0" borderId="0" applyNumberFormat="1" applyFont="1"/>`;
	const codes = formats.map(
		(code, at) => `<numFmt numFmtId="${FIRST_FORMAT_ID + at}" formatCode="${code}"/>`,
	);
	return (
		`<styleSheet ${MAIN}>` +
		list('numFmts', codes) +
		list('fonts', [font(''), font('<b/>')]) +
		list('fills', [fill('none'), fill('gray125')]) +
		list('borders', ['<border/>']) +
		list('cellStyleXfs', [style(0, 0)]) +
		list('cellXfs', [
			style(0, 0),
			style(0, 1),
			...formats.map((_, at) => style(FIRST_FORMAT_ID + at, 0)),
		]) +
		'</styleSheet>'
	);
}
