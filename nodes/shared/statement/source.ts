import type { IExecuteFunctions } from 'n8n-workflow';

import { InputError } from '../../../core/errors';
import { compile, type Compiled, type ValueSource } from '../../../core/sql/compile';
import { extractExpressions, soleExpression } from '../../../core/sql/expressions';
import { matchName } from '../../../core/sql/identifier';
import { checkLength, parseTemplate, type Template } from '../../../core/sql/template';
import { applyRule, toText } from '../../../core/values/rule';
import { about, givenValues, type NamedRule, perItem, ruleName } from './values';

type ParameterChecks = Map<string, (value: unknown) => unknown>;

/** The node's SQL, filled in for one item after another. `inspect` judges each distinct statement once. */
export class StatementSource<Verdict> {
	private readonly given;
	private readonly checks;
	private readonly field: string;
	private extracted?: ReturnType<typeof extractExpressions>;
	private last?: { sql: string; template: Template; verdict: Verdict };

	constructor(
		private readonly context: IExecuteFunctions,
		private readonly inspect: (template: Template) => Verdict,
	) {
		// n8n would paste the results of expressions into the text, so they are evaluated here.
		const raw = context.getNodeParameter('sql', 0, '', { rawExpressions: true });
		this.field = String(raw ?? '').replace(/^=/, '');
		this.given = givenValues(context);
		this.checks = perItem(context, 'parameterRules.rules', [] as NamedRule[], checksOf);
	}

	forItem(itemIndex: number): Compiled & { verdict: Verdict } {
		checkLength(this.field);
		this.extracted ??= extractExpressions(this.field);
		const whole = soleExpression(this.extracted);
		const sql = whole ? this.evaluateStatement(whole, itemIndex) : this.extracted.sql;
		if (this.last?.sql !== sql) {
			const template = parseTemplate(sql);
			this.last = { sql, template, verdict: this.inspect(template) };
		}
		const { template, verdict } = this.last;
		const checks = this.checks(itemIndex);
		if (!whole) refuseStrayRules(checks, template.names);
		const expressions = whole ? new Map() : this.extracted.expressions;
		return { ...compile(template, this.valuesFor(itemIndex, expressions, checks)), verdict };
	}

	private evaluate(expression: string, itemIndex: number): unknown {
		return about(`expression ${expression}`, () =>
			this.context.evaluateExpression(expression, itemIndex),
		);
	}

	private evaluateStatement(expression: string, itemIndex: number): string {
		const sql = this.evaluate(expression, itemIndex);
		if (typeof sql === 'string') return sql;
		throw new InputError(`The expression ${expression} does not give the text of a statement`);
	}

	private valuesFor(
		index: number,
		expressions: Map<string, string>,
		checks: ParameterChecks,
	): ValueSource {
		const given = this.given(index);
		const label = (name: string): string =>
			expressions.has(name) ? `expression ${expressions.get(name)}` : `parameter "${name}"`;
		const find = (name: string): unknown => {
			const expression = expressions.get(name);
			if (expression) return this.evaluate(expression, index);
			const check = checks.size > 0 && checks.get(matchName(name, [...checks.keys()]) as string);
			return check ? about(label(name), () => check(given(name))) : given(name);
		};
		// An expression such as $now must give one value, however often it is asked for.
		const found = new Map<string, unknown>();
		const get = (name: string): unknown => {
			if (!found.has(name)) found.set(name, find(name));
			if (found.get(name) !== undefined) return found.get(name);
			throw expressions.has(name) ? undefinedExpression(label(name)) : missingParameter(name);
		};
		const text = (name: string): string => {
			const value = get(name);
			return about(label(name), () => toText(value));
		};
		return { get, label, text };
	}
}

function checksOf(rules: NamedRule[]): ParameterChecks {
	const checks: ParameterChecks = new Map();
	for (const rule of rules) {
		const name = ruleName(rule);
		if (checks.has(name)) throw new InputError(`The parameter "${name}" has two rules`);
		checks.set(
			name,
			about(`rule for the parameter "${name}"`, () => applyRule(rule)),
		);
	}
	return checks;
}

/** A misspelt rule would leave its parameter unguarded without a word. */
function refuseStrayRules(checks: ParameterChecks, names: string[]): void {
	for (const name of checks.keys()) {
		if (matchName(name, names) !== undefined) continue;
		throw new InputError(
			`There is a rule for "${name}", but no ((${name})) in the SQL`,
			'Correct the name in the rule, or remove the rule.',
		);
	}
}

const missingParameter = (name: string): InputError =>
	new InputError(
		`The parameter "${name}" has no value. If ((${name})) is meant as plain SQL, put spaces inside the brackets: (( ${name} ))`,
		`Set it under Parameters, or give the input item a field "${name}".`,
	);

const undefinedExpression = (label: string): InputError =>
	new InputError(`The ${label} has no value`, 'If that should be NULL, add "?? null" to it.');
