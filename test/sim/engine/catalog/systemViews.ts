import { ACCESS_VIEWS } from './accessViews';
import { MASK_VIEW } from './maskViews';
import { MONITORING_VIEWS } from './monitoringViews';
import { OBJECT_VIEWS } from './objectViews';
import type { SystemView } from './systemView';
import { TABLE_VIEWS } from './tableViews';

const dummy: SystemView = {
	kind: 'systemView',
	name: 'DUMMY',
	live: false,
	columns: [{ name: 'DUMMY', type: { name: 'VARCHAR', length: 1 } }],
	query: () => "SELECT 'X'::text AS x0",
};

const VIEWS = [
	dummy,
	MASK_VIEW,
	...MONITORING_VIEWS,
	...TABLE_VIEWS,
	...OBJECT_VIEWS,
	...ACCESS_VIEWS,
];

export const findSystemView = (name: string) => VIEWS.find((view) => view.name === name);
