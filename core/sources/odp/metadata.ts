import { XMLParser } from 'fast-xml-parser';

import { InputError } from '../../errors';
import { matchName } from '../../sql/identifier';
import { memberPath } from './address';
import type { ODataClient } from './client';
import { htmlTitle, malformed } from './refusal';

export interface Property {
	name: string;
	/** Such as Edm.String. */
	type: string;
	label?: string;
	maxLength?: number;
	precision?: number;
	scale?: number;
	dateOnly: boolean;
	measure: boolean;
}

export interface EntitySet {
	service: string;
	name: string;
	/** Neither these nor the key hold ODP's two control columns. */
	properties: Property[];
	key: string[];
	modeColumn?: string;
	counterColumn?: string;
	tracksChanges: boolean;
	/** The members of the service that manage this set's subscription, where it has them. */
	deltaLinks?: string;
	subscribedFunction?: string;
	terminateFunction?: string;
}

/** Attributes are text, under `@` and their name without its namespace prefix. */
type Element = { [attribute: `@${string}`]: string | undefined };
const children = (parent: Element, name: string): Element[] =>
	[(parent as unknown as Record<string, Element | Element[]>)[name] ?? []].flat();
const nameOf = (element: Element): string => element['@Name'] ?? '';
const unqualified = (type = ''): string => type.slice(type.lastIndexOf('.') + 1);

const DELTA_LINKS = 'DeltaLinksOf';
const parser = new XMLParser({
	ignoreAttributes: false,
	attributeNamePrefix: '@',
	removeNSPrefix: true,
	parseTagValue: false,
});

/** The sets of a service that hold data. */
export async function readEntitySets(client: ODataClient, service: string): Promise<EntitySet[]> {
	const schemas = schemasIn(await client.xml(memberPath(service, '$metadata')));
	const types = schemas.flatMap((schema) => children(schema, 'EntityType'));
	const containers = schemas.flatMap((schema) => children(schema, 'EntityContainer'));
	const sets = containers.flatMap((container) => children(container, 'EntitySet'));
	const functions = containers.flatMap((container) => children(container, 'FunctionImport'));
	const dataSets = sets.filter((set) => !nameOf(set).startsWith(DELTA_LINKS));
	return dataSets.map((set) => {
		const name = nameOf(set);
		const type = types.find((one) => nameOf(one) === unqualified(set['@EntityType']));
		if (!type) throw malformed(`$metadata does not define the type of ${name}`);
		const deltaLinks = sets.map(nameOf).find((one) => one === DELTA_LINKS + name);
		const functionOf = (returns: string): string | undefined =>
			functionFor(name, returns, functions, dataSets.map(nameOf));
		return {
			service,
			name,
			...entityTypeOf(type),
			tracksChanges: set['@change-tracking'] === 'true' || deltaLinks !== undefined,
			deltaLinks,
			subscribedFunction: functionOf('ChangeTrackingDetails'),
			terminateFunction: functionOf('SubscriptionTerminationDetails'),
		};
	});
}

export function entitySetNamed(sets: EntitySet[], typed: string, service: string): EntitySet {
	const names = sets.map((set) => set.name);
	const name = matchName(typed, names);
	if (name !== undefined) return sets[names.indexOf(name)];
	throw new InputError(
		typed.trim() ? `${service} has no entity set "${typed}"` : 'No entity set is chosen',
		`It has: ${names.slice(0, 20).join(', ') || 'none'}.`,
	);
}

export async function readEntitySet(
	client: ODataClient,
	service: string,
	typed: string,
): Promise<EntitySet> {
	return entitySetNamed(await readEntitySets(client, service), typed, service);
}

function schemasIn(xml: string): Element[] {
	const page = htmlTitle(xml);
	if (page) throw malformed(`$metadata is ${page}`);
	const [edmx] = children(parseXml(xml), 'Edmx');
	if (!edmx) throw malformed('$metadata is not an OData service description');
	if (edmx['@Version']?.startsWith('4')) throw malformed('the service is OData v4');
	return children(edmx, 'DataServices').flatMap((services) => children(services, 'Schema'));
}

function parseXml(xml: string): Element {
	// Entities come only from a DOCTYPE, which $metadata never has.
	if (xml.includes('<!DOCTYPE')) throw malformed('$metadata has a DOCTYPE');
	try {
		return parser.parse(xml, true);
	} catch {
		throw malformed('$metadata is not well-formed XML');
	}
}

type EntityType = Pick<EntitySet, 'properties' | 'key' | 'modeColumn' | 'counterColumn'>;

function entityTypeOf(type: Element): EntityType {
	const all = children(type, 'Property');
	const control = (semantics: string, name: string): string | undefined =>
		all.find((one) => one['@semantics'] === semantics || nameOf(one) === name)?.['@Name'];
	const modeColumn = control('change-mode', 'ODQ_CHANGEMODE');
	const counterColumn = control('entity-counter', 'ODQ_ENTITYCNTR');
	const holdsData = (one: Element): boolean => ![modeColumn, counterColumn].includes(nameOf(one));
	const references = children(type, 'Key').flatMap((key) => children(key, 'PropertyRef'));
	return {
		properties: all.filter(holdsData).map(propertyOf),
		key: references.filter(holdsData).map(nameOf),
		modeColumn,
		counterColumn,
	};
}

function propertyOf(element: Element): Property {
	const facet = (text = ''): number | undefined => (/^\d+$/.test(text) ? Number(text) : undefined);
	return {
		name: nameOf(element),
		type: element['@Type'] ?? '',
		label: element['@label'],
		maxLength: facet(element['@MaxLength']),
		precision: facet(element['@Precision']),
		scale: facet(element['@Scale']),
		dateOnly: element['@display-format'] === 'Date',
		measure: element['@aggregation-role'] === 'measure',
	};
}

/**
 * SAP shortens these names for long providers (`TDeltFor…`), so they are found by what they return.
 * A doubtful match is none: it could end the subscription of another set.
 */
function functionFor(
	set: string,
	returns: string,
	functions: Element[],
	allSets: string[],
): string | undefined {
	const names = functions.filter((one) => unqualified(one['@ReturnType']) === returns).map(nameOf);
	if (allSets.length === 1 && names.length === 1) return names[0];
	const provider = set.replace(/^[A-Z][a-z]+Of/, '');
	const about = (subject: string): string[] =>
		names.filter((name) => name.replace(/^[A-Za-z]+?(For|To)/, '') === subject);
	return [about(set), about(provider)].find((found) => found.length === 1)?.[0];
}
