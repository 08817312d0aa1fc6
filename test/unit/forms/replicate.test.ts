import { credentialFields } from '../../fixtures/engine/registry';
import { formOf } from '../../fixtures/form';

test.each([
	[{}, ['sapHanaPostgresTargetApi', 'sapHanaApi']],
	[{ target: 's3' }, ['sapHanaS3TargetApi']],
	[{ target: 's3', operation: 'preview' }, ['sapHanaS3TargetApi', 'sapHanaApi']],
	[{ target: 's3', operation: 'flatten' }, []],
	[{ target: 'mysql', writesFiles: true }, ['sapHanaMySqlTargetApi', 'sapHanaApi']],
])('%j asks for the credentials %j', (parameters, credentials) => {
	expect(formOf('sapHanaReplicate', parameters).credentials).toEqual(credentials);
});

test('the HANA target credential lacks only the fields for reading a source', () => {
	const namesOf = (credential) =>
		credentialFields(credential).flatMap(({ name, type }) => (type === 'hidden' ? [] : name));
	const target = namesOf('sapHanaTargetApi');
	expect(namesOf('sapHanaApi').filter((name) => !target.includes(name))).toEqual([
		'labelLanguage',
		'includeSystemObjects',
	]);
});
