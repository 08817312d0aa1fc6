import type { Catalog, Table, View } from './model';
import { Rights } from './privileges';
import { type SystemState, systemView, text } from './systemView';

/** The masks behind an object's columns. A view reads its tables with its owner's rights. */
function masksOf(catalog: Catalog, root: Table | View) {
	const origins =
		root.kind === 'view'
			? root.columns.map(({ origin }) => origin)
			: root.columns.map(({ name }) => ({ schema: root.schema, table: root.name, column: name }));
	return origins.flatMap((origin, at) => {
		const table = origin && catalog.object('table', origin.schema, origin.table);
		if (table?.kind !== 'table') return [];
		const mask = table.columns.find(({ name }) => name === origin?.column)?.mask;
		return mask ? { root, column: root.columns[at].name, table, mask } : [];
	});
}

function effectiveMasks({ catalog }: SystemState) {
	const roots = [...catalog.all('table'), ...catalog.all('view')];
	return roots
		.flatMap((root) => masksOf(catalog, root))
		.flatMap((found) =>
			catalog.all('user').map(({ name: user }) => {
				const reader = found.root.kind === 'view' ? found.root.owner : user;
				const applied = !new Rights(catalog, reader).onObject('UNMASKED', found.table);
				return { ...found, user, reader, applied };
			}),
		);
}

export const MASK_VIEW = systemView('EFFECTIVE_MASK_EXPRESSIONS', effectiveMasks)(
	({ user }) => ({ owner: user }),
	{
		ROOT_SCHEMA_NAME: text(({ root }) => root.schema),
		ROOT_OBJECT_NAME: text(({ root }) => root.name),
		ROOT_COLUMN_NAME: text(({ column }) => column),
		USER_NAME: text(({ user }) => user),
		EFFECTIVE_USER_NAME: text(({ reader }) => reader),
		MASK_EXPRESSION: text(({ mask }) => mask.text, 5000),
		MASK_EXPRESSION_STATUS: text(({ applied }) => (applied ? 'APPLIED' : 'NOT APPLIED'), 32),
	},
);
