import { tableUnder } from './grid';
import { bestOf, filledCells, findHeader, HEADER_ROWS, noHeader } from './header';
import type { Header, RawRow } from './header';
import { linesOf } from './sheet';
import { damaged, FileError } from './table';
import type { FileSettings, FileTable, IsColumn, StoredFile } from './table';
import { readWorkbook } from './workbook';
import type { Sheet, Workbook } from './workbook';

function chosenSheets(file: StoredFile, { sheets }: Workbook, typed: string): Sheet[] {
	const visible = sheets.filter(({ hidden }) => !hidden);
	if (typed === '' && visible.length > 0) return visible;
	const isNamed = ({ name }: Sheet): boolean => name.trim().toLowerCase() === typed.toLowerCase();
	const sheet = sheets.find(isNamed) ?? visible[Number(typed) - 1];
	if (sheet) return [sheet];
	const names = sheets.map(({ name }) => `"${name}"`).join(', ');
	throw new FileError(file, `it has no sheet "${typed}"`, `Set "Sheet" to one of ${names}.`);
}

async function firstLines(chunks: AsyncIterable<RawRow[]>, { headerRow = 0 }: FileSettings) {
	let lines: RawRow[] = [];
	for await (const chunk of chunks) {
		lines = lines.concat(chunk);
		if (lines.length >= headerRow + HEADER_ROWS) break;
	}
	return lines.slice(0, headerRow + HEADER_ROWS);
}

interface SheetCandidate {
	sheet: Sheet;
	lines: RawRow[];
	header?: Header;
}

/** The sheet that names the most columns. A cover sheet names none, and has one cell to a row. */
function scoreOf({ lines, header }: SheetCandidate): number[] {
	const widest = Math.max(0, ...lines.map((line) => filledCells(line).length));
	return [header?.matches ?? 0, Math.min(widest, 2)];
}

export async function openXlsx(
	file: StoredFile,
	settings: FileSettings,
	isColumn: IsColumn,
): Promise<FileTable> {
	const book = await readWorkbook(file).catch((error: unknown) => {
		throw damaged(file, 'workbook', error);
	});
	async function* read(sheet: Sheet): AsyncIterable<RawRow[]> {
		try {
			yield* linesOf(sheet, book);
		} catch (error) {
			throw damaged(file, 'workbook', error);
		}
	}
	const candidates: SheetCandidate[] = [];
	for (const sheet of chosenSheets(file, book, settings.sheet)) {
		const lines = await firstLines(read(sheet), settings);
		candidates.push({ sheet, lines, header: findHeader(lines, settings, isColumn) });
	}
	const { sheet, lines, header } = bestOf(candidates, scoreOf) as SheetCandidate;
	const about = { name: file.name, format: 'xlsx' as const, sheet: sheet.name };
	if (!header) throw noHeader(about, lines, settings);
	return tableUnder(header, () => read(sheet), about, settings);
}
