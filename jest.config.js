// n8n's engine would print every warning that a test provokes.
process.env.N8N_LOG_LEVEL ??= 'silent';

const shared = {
	testEnvironment: 'node',
	// The Parquet and XML libraries are ES modules, which Jest loads only when they are translated too.
	transform: { '\\.ts$|/(hyparquet|saxen).*\\.js$': ['@swc/jest', { jsc: { target: 'es2022' } }] },
	transformIgnorePatterns: ['/node_modules/(?!hyparquet|saxen)'],
};
const project = (name, more) => ({
	...shared,
	displayName: name,
	roots: [`<rootDir>/test/${name}`],
	...more,
});
const withHana = {
	globalSetup: '<rootDir>/test/fixtures/globalSetup.ts',
	globalTeardown: '<rootDir>/test/fixtures/globalTeardown.ts',
};

module.exports = {
	testTimeout: 120_000,
	// Tests wait much of the time, so two cores keep three busy. More would queue at the one stand-in.
	maxWorkers: 3,
	projects: [
		project('unit'),
		project('sim', withHana),
		project('nodes', withHana),
		project('e2e', withHana),
	],
};
