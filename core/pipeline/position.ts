/**
 * A position is text that sorts as its events happened: fixed-width numbers joined by dots, the
 * generation first, then the phase, then whatever orders events within the phase.
 */
const PHASES = ['copyStart', 'snapshot', 'copyEnd', 'changes'] as const;
export type Phase = (typeof PHASES)[number];

type Whole = number | bigint | string;
const digits = (value: Whole, width: number): string => String(value).padStart(width, '0');

/** Wide enough for a generation that is a time in milliseconds, and for BIGINT counters. */
const GENERATION_WIDTH = 15;
const COUNTER_WIDTH = 19;
const POSITION = new RegExp(`^\\d{${GENERATION_WIDTH}}\\.[0-3](?:\\.\\d{${COUNTER_WIDTH}})*$`);

/** The end of a position. Such ends can be joined, for when many positions share their beginning. */
export const counters = (...values: Whole[]): string =>
	values.reduce<string>((text, value) => `${text}.${digits(value, COUNTER_WIDTH)}`, '');

export const position = (generation: number, phase: Phase, ...values: Whole[]): string =>
	`${digits(generation, GENERATION_WIDTH)}.${PHASES.indexOf(phase)}${counters(...values)}`;

/** A time in milliseconds, so that it rises even when the last value was lost or the clock set back. */
export const rising = (last = 0): number => Math.max(last + 1, Date.now());

export const isPosition = (text: unknown): text is string =>
	typeof text === 'string' && POSITION.test(text);

export const generationOf = (text: string): number => Number(text.slice(0, GENERATION_WIDTH));

export const phaseOf = (text: string): Phase => PHASES[Number(text[GENERATION_WIDTH + 1])];
