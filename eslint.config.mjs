import community from '@n8n/eslint-plugin-community-nodes';
import nodesBase from 'eslint-plugin-n8n-nodes-base';
import typescript from 'typescript-eslint';

// What each folder of core/ may import from its neighbours. The files at the top of core/ are open to all.
const foundations = ['pipeline', 'dictionary', 'catalog', 'values', 'sql', 'driver'];
const mayImport = {
	driver: [],
	sql: ['driver'],
	values: ['driver'],
	catalog: ['values', 'sql', 'driver'],
	dictionary: ['catalog', 'values', 'sql', 'driver'],
	pipeline: ['catalog', 'values', 'driver'],
	files: foundations,
	write: ['files', ...foundations],
	sources: foundations,
	replicate: ['sources', 'write', 'files', ...foundations],
	checks: ['sources', ...foundations],
};

const noTests = { regex: '^(\\.\\./)+(test|scripts)/', message: 'Nothing shipped imports these.' };
const noDriver = { regex: '^(hdb|@sap/hana-client)', message: 'Only the adapters load a driver.' };
const noN8n = { regex: '^n8n-|^(\\.\\./)+(nodes|credentials)/', message: 'core/ knows no n8n.' };
const restrict = (files, ...patterns) => ({
	files,
	rules: { 'no-restricted-imports': ['error', { patterns }] },
});
const layer = (folder) => {
	const closed = Object.keys(mayImport).filter(
		(other) => other !== folder && !mayImport[folder].includes(other),
	);
	const upwards = {
		regex: `^(\\.\\./)+(${closed.join('|')})(/|$)`,
		message: 'Imports run one way: see docs/internals/architecture.md.',
	};
	return restrict(
		[`core/${folder}/**`],
		upwards,
		noTests,
		noN8n,
		...(folder === 'driver' ? [] : [noDriver]),
	);
};

export default typescript.config(
	{ ignores: ['dist/'] },
	typescript.configs.recommended,
	community.configs.recommended,
	{
		// A database driver needs run-time dependencies, sockets and timers.
		rules: {
			'@n8n/community-nodes/no-restricted-imports': 'off',
			'@n8n/community-nodes/no-restricted-globals': 'off',
			'@n8n/community-nodes/no-runtime-dependencies': 'off',
		},
	},
	{
		files: ['nodes/**/*.ts'],
		plugins: { 'n8n-nodes-base': nodesBase },
		rules: {
			...nodesBase.configs.nodes.rules,
			// These ask for string literals, and node-connection-type-literal forbids them.
			'n8n-nodes-base/node-class-description-inputs-wrong-regular-node': 'off',
			'n8n-nodes-base/node-class-description-outputs-wrong': 'off',
		},
	},
	{
		// The same ban on a built-in, child_process. The demo and the tests start servers; nothing shipped does.
		files: ['scripts/**', 'test/**'],
		rules: { '@n8n/community-nodes/no-dangerous-functions': 'off' },
	},
	{ files: ['*.js'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
	restrict(['nodes/**', 'credentials/**'], noTests, noDriver),
	restrict(['core/*.ts'], noTests, noDriver, noN8n),
	Object.keys(mayImport).map(layer),
);
