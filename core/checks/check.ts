import type { Json } from '../values/json';

/** One assumption about a system, and how to see whether it holds. */
export interface Check<On> {
	/** What depends on it. */
	feature: string;
	assumption: string;
	/** What happens to a user if it is false. */
	otherwise: string;
	expected: Json;
	/** Gives no name or value of the system's own, since findings are pasted into bug reports. */
	observe(on: On): Promise<Json>;
	/** In place of being equal to `expected`, which then describes what is accepted. */
	accepts?(seen: Json): boolean;
}

export type Checks<On> = Record<string, Check<On>>;

export type Finding = {
	check: string;
	result: 'pass' | 'fail' | 'skipped';
	feature: string;
	assumption: string;
	expected: Json;
	seen: Json;
	consequence?: string;
	reason?: string;
	grant?: string;
};

/** Thrown by a check that cannot look. */
export class Skipped extends Error {
	constructor(
		reason: string,
		readonly grant?: string,
	) {
		super(reason);
	}
}

/** `describe` puts an error in words that hold nothing private, or throws it to end the run. */
export async function runCheck<On>(
	name: string,
	check: Check<On>,
	on: On,
	describe: (error: unknown) => string,
): Promise<Finding> {
	const { feature, assumption, expected, otherwise } = check;
	const finding = (result: Finding['result'], seen: Json): Finding => ({
		...{ check: name, result, feature, assumption, expected, seen },
		...(result === 'fail' && { consequence: otherwise }),
	});
	try {
		const seen = await check.observe(on);
		const holds = check.accepts?.(seen) ?? JSON.stringify(seen) === JSON.stringify(expected);
		return finding(holds ? 'pass' : 'fail', seen);
	} catch (error) {
		if (!(error instanceof Skipped)) return finding('fail', describe(error));
		const { message: reason, grant } = error;
		return { ...finding('skipped', null), reason, ...(grant && { grant }) };
	}
}
