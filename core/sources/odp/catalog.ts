import { option, serviceName } from './address';
import type { ODataClient } from './client';
import { readAll, readPage, type Entry } from './pages';

export const CATALOG_PATH = 'iwfnd/catalogservice;v=2/ServiceCollection';

interface Service {
	name: string;
	description: string;
}

/** Every OData v2 service: the catalogue does not say which ones are ODP's. */
export async function listServices(client: ODataClient): Promise<Service[]> {
	const services = (await readAll(client, CATALOG_PATH)).flatMap(serviceIn);
	return services.sort((one, other) => one.name.localeCompare(other.name));
}

export async function probeCatalog(client: ODataClient): Promise<void> {
	await readPage(client, CATALOG_PATH, option('$top', 1));
}

/** The URL comes first, since the technical name can be an alias that has lost its namespace. */
function serviceIn(entry: Entry): Service[] {
	try {
		const name = serviceName(String(entry.ServiceUrl || entry.TechnicalServiceName || ''));
		return [{ name, description: String(entry.Description ?? '') }];
	} catch {
		// Services outside /sap/opu/odata cannot be read, and must not hide the rest.
		return [];
	}
}
