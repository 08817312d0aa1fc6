import { refuseOldN8n } from '../../../nodes/shared/n8nVersion';

test.each(['1.120.4', '2.6.0', '2.33.9'])(
	'n8n %s is refused, with the version needed',
	(version) => {
		expect(() => refuseOldN8n(version)).toThrow('need n8n 2.34 or later');
	},
);

test.each(['2.34.0', '2.100.1', '3.0.0', undefined])('n8n %s is taken', (version) => {
	expect(() => refuseOldN8n(version)).not.toThrow();
});
