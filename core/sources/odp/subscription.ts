import { Failure, InputError } from '../../errors';
import { memberPath } from './address';
import type { ODataClient } from './client';
import { malformed } from './refusal';
import type { EntitySet } from './metadata';
import { readAll, type Entry } from './pages';

export interface DeltaLink {
	token: string;
	initialLoad: boolean;
	/** As SAP sent it. */
	createdAt: unknown;
}

/** Tokens begin with the time at which SAP made them. */
const byAge = new Intl.Collator('en', { numeric: true }).compare;

/** What SAP keeps for the signed-in user and one entity set. It has no name, and there is only one. */
export class OdpSubscription {
	constructor(
		private readonly client: ODataClient,
		private readonly set: EntitySet,
	) {}

	/** Oldest first. SAP refuses $orderby here. */
	async links(): Promise<DeltaLink[]> {
		const { service, deltaLinks } = this.set;
		if (!deltaLinks) return [];
		const entries = await readAll(this.client, memberPath(service, deltaLinks));
		return entries.map(linkOf).sort((one, other) => byAge(one.token, other.token));
	}

	/** Undefined when the service cannot say. */
	async exists(): Promise<boolean | undefined> {
		const name = this.set.subscribedFunction;
		return name === undefined ? undefined : await this.call(name, 'SubscribedFlag');
	}

	/** False when there was none. */
	async end(): Promise<boolean> {
		const { name, terminateFunction } = this.set;
		if (!terminateFunction) {
			throw new InputError(
				`The service has no function that ends a subscription to ${name}`,
				'If ODQMON lists one, end it there.',
			);
		}
		if ((await this.exists()) === false) return false;
		if (await this.call(terminateFunction, 'ResultFlag')) return true;
		throw new Failure(`SAP did not end the subscription to ${name}`, {
			hint: 'An extraction may still be open. Look in ODQMON.',
		});
	}

	/** Why a token is of no more use, as far as SAP shows that before it is tried. */
	async lossOf(token: string, links: DeltaLink[]): Promise<string | undefined> {
		if (after(token, links).some((link) => link.initialLoad)) {
			return 'was taken over by another reader with the same SAP user';
		}
		if (lists(token, links)) return undefined;
		return (await this.exists()) === false ? ENDED : undefined;
	}

	/** SAP refuses a voided token and a second open extraction alike, so a refusal needs confirming. */
	async lossAfterRefusal(token: string): Promise<string | undefined> {
		// The list can outlive the subscription by minutes.
		if ((await this.exists()) === false) return ENDED;
		const links = await this.links();
		const unlisted = this.set.deltaLinks !== undefined && !lists(token, links);
		return (await this.lossOf(token, links)) ?? (unlisted ? EXPIRED : undefined);
	}

	/** For an initial load without a delta link. `known` may still list a replaced subscription. */
	async initialToken(known: DeltaLink[]): Promise<string | undefined> {
		const links = await this.links();
		return links.findLast((link) => link.initialLoad && !lists(link.token, known))?.token;
	}

	/**
	 * For a delta without a delta link: the token that this reading made, or else the very next one.
	 * The newest could lie past changes that a repeated delta did not hold.
	 */
	async tokenAfter(token: string, known: DeltaLink[]): Promise<string | undefined> {
		const later = after(token, await this.links());
		if (later.some((link) => link.initialLoad)) return undefined;
		return (later.find((link) => !lists(link.token, known)) ?? later.at(0))?.token;
	}

	private async call(name: string, flag: string): Promise<boolean> {
		const data = (await this.client.json(memberPath(this.set.service, name))) as Entry;
		const value = ((data[name] ?? data) as Entry)[flag];
		if (typeof value !== 'boolean') throw malformed(`${name} gave no ${flag}`);
		return value;
	}
}

const ENDED = 'was ended in SAP';
export const EXPIRED = 'has expired: SAP no longer keeps its delta token';

const lists = (token: string, links: DeltaLink[]): boolean =>
	links.some((link) => link.token === token);

/** The links that are newer than a token. */
export const after = (token: string, links: DeltaLink[]): DeltaLink[] =>
	links.filter((link) => byAge(link.token, token) > 0);

function linkOf({ DeltaToken: token, IsInitialLoad, CreatedAt }: Entry): DeltaLink {
	if (typeof token !== 'string' || !token) throw malformed('a delta link has no DeltaToken');
	return { token, initialLoad: IsInitialLoad === true, createdAt: CreatedAt };
}
