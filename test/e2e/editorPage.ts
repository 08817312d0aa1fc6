import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { chromium, selectors } from 'playwright-core';
import type { Browser, Locator, Page, Request } from 'playwright-core';

import { until } from '../fixtures/until';

const PATIENCE_MS = 90_000;
const IMAGES = join(__dirname, '../../docs/images');

const NO_POPUPS = '.el-notification, .el-popper { display: none !important }';

const chromiumPath = () =>
	process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();

/** n8n's editor in headless Chromium, worked by mouse and keyboard. */
export class EditorPage {
	private readonly unanswered = new Set<Request>();
	private requests = 0;

	private constructor(
		private readonly browser: Browser,
		readonly page: Page,
	) {
		page.on('request', (request) => {
			if (!request.url().includes('/rest/')) return;
			this.requests++;
			this.unanswered.add(request);
		});
		page.on('requestfinished', (request) => this.unanswered.delete(request));
		page.on('requestfailed', (request) => this.unanswered.delete(request));
	}

	/** The browser reaches nothing but this n8n. */
	static async signIn(url, { email, password }) {
		selectors.setTestIdAttribute('data-test-id');
		const { host, hostname } = new URL(url);
		const browser = await chromium.launch({
			executablePath: chromiumPath(),
			args: [
				'--disable-gpu',
				'--no-proxy-server',
				`--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE ${hostname}`,
			],
		});
		const context = await browser.newContext({
			baseURL: url,
			viewport: { width: 1360, height: 820 },
			reducedMotion: 'reduce',
			serviceWorkers: 'block',
		});
		context.setDefaultTimeout(PATIENCE_MS);
		const isElsewhere = (target) => target.host !== host;
		await context.route(isElsewhere, (route) => route.abort());
		await context.routeWebSocket(isElsewhere, (socket) => socket.close());
		const page = await context.newPage();
		await page.goto('/signin');
		await page.locator('input[type=email]').fill(email);
		await page.locator('input[type=password]').fill(password);
		await page.keyboard.press('Enter');
		await page.waitForURL(/home/);
		// Drawing spinners without a graphics card takes the time that n8n needs to answer.
		await page.addStyleTag({
			content: '* { animation: none !important; transition: none !important }',
		});
		return new EditorPage(browser, page);
	}

	async close() {
		await this.browser.close();
	}

	part(testId) {
		return this.page.getByTestId(testId).filter({ visible: true });
	}

	/** The last field of that name, which is the one in a row or an option that was just added. */
	field(name) {
		return this.part(`parameter-input-${name}`).last();
	}

	/** By the menu, since loading the editor afresh takes longer than most tests. */
	async newWorkflow() {
		if (await this.part('ndv').isVisible()) await this.closeNode();
		await this.part('universal-add').first().click();
		await this.page.getByRole('menuitem', { name: /workflow/i }).click();
		// The editor asks when its last edit is not saved yet.
		const leave = this.page.getByRole('button', { name: 'Leave without saving' });
		await leave.or(this.part('canvas-add-button')).first().waitFor();
		if (await leave.isVisible()) await leave.click();
		await this.part('canvas-add-button').click();
	}

	/** The entries that the node panel offers for a word. */
	async search(word) {
		await this.part('node-creator-search-bar').fill(word);
		return this.part('node-creator-item-name');
	}

	/** Adds a node by one of its actions, if it has any, which also opens its form. */
	async addNode(name, action = 'Add to workflow') {
		if (await this.part('ndv').isVisible()) {
			await this.closeNode();
			await this.part('node-creator-plus-button').click();
		}
		await (await this.search(name)).getByText(name, { exact: true }).click();
		await this.page.getByText(action).filter({ visible: true }).click();
		await this.part('node-parameters').waitFor();
	}

	async closeNode() {
		await this.part('ndv-close-button').click();
		await this.part('ndv').waitFor({ state: 'hidden' });
	}

	async fill(values) {
		await this.settled();
		for (const [name, value] of Object.entries(values)) {
			const input = this.field(name).locator('input, textarea');
			await input.fill(String(value));
			await input.blur();
		}
	}

	async typeSql(sql) {
		await this.part('sql-editor-container').getByRole('textbox').fill(sql);
		// Its preview covers the fields below until the editor loses the focus.
		await this.part('tab-params').click();
	}

	/** Chooses from the "From list" mode of a field, after searching it. */
	async pick(name, choice) {
		await this.settled();
		await this.part(`resource-locator-${name}`).getByTestId('rlc-input').click();
		await this.part('rlc-item').first().waitFor();
		await this.part('rlc-search').fill(choice.toLowerCase());
		await this.part('rlc-item').getByText(choice, { exact: true }).click();
		await this.part('rlc-search').waitFor({ state: 'hidden' });
	}

	/** Chooses from a drop-down, or several from a multi-select. */
	async choose(name, ...choices) {
		await this.select(this.field(name), choices);
	}

	/** In the last credential field. The editor can close that list by itself, so it is reopened. */
	async chooseCredential(name) {
		const option = this.page.getByRole('option').filter({ visible: true }).getByText(name);
		const field = this.page.getByPlaceholder('Select Credential').last();
		await until(async () => {
			if (!(await option.isVisible())) await field.click();
			await option.click({ timeout: 3000 }).catch(() => undefined);
			return (await field.inputValue()) === name;
		}, PATIENCE_MS);
	}

	async addOption(name) {
		await this.select(this.part('collection-parameter-add'), [name]);
	}

	async addRow(collection) {
		await this.part(`fixed-collection-${collection}`).getByTestId('fixed-collection-add').click();
	}

	/** Shows one of the last row's fields that are hidden until asked for. */
	async addSetting(name) {
		await this.select(this.part('fixed-collection-add-property').last(), [name]);
	}

	/** Saving tests the credential. The dialog closes if that works, and otherwise stays. */
	async saveCredential(values) {
		await this.fill(values);
		const tested = this.page.waitForResponse(/\/credentials\/test$/);
		await this.part('credential-save-button').getByText('Save').click();
		return (await (await tested).json()).data;
	}

	/** Presses "Execute step", and gives the text of each cell in the output's table. */
	async execute() {
		await this.part('node-execute-button').first().click();
		const output = this.part('output-panel');
		const failure = output.getByTestId('node-error-message');
		await output.getByTestId('ndv-items-count').or(failure).first().waitFor();
		if (await failure.isVisible()) throw new Error(await output.innerText());
		await this.showOutputAs('table');
		const cells = output.locator('tbody td');
		return (await cells.allInnerTexts()).map((text) => text.trim()).filter(Boolean);
	}

	async showOutputAs(view) {
		await this.part('output-panel').getByTestId(`radio-button-${view}`).click();
		const shown = view === 'json' ? '.vjs-tree-node' : 'tbody td';
		await this.part('output-panel').locator(shown).first().waitFor();
	}

	async publish() {
		await this.closeNode();
		await this.part('workflow-open-publish-modal-button').click();
		await this.part('workflow-publish-button').click();
		await this.page.getByRole('button', { name: 'Got it' }).click();
	}

	/** The README's pictures are taken again when SCREENSHOTS is set. */
	async illustrate(name) {
		if (!process.env.SCREENSHOTS) return;
		await this.part('tab-params').click();
		await this.page.mouse.move(0, 0);
		// The form and the output, without the empty input panel.
		const { x } = await this.part('node-parameters').boundingBox();
		const output = await this.part('output-panel').boundingBox();
		const clip = { ...output, x, width: output.x + output.width - x };
		await this.page.screenshot({ path: join(IMAGES, `${name}.png`), clip, style: NO_POPUPS });
	}

	/** A workflow of two nodes, after a run. */
	async illustrateCanvas(name) {
		if (!process.env.SCREENSHOTS) return;
		await this.part('execute-workflow-button').click();
		await this.part('canvas-node-status-success').nth(1).waitFor();
		await this.part('zoom-to-fit').click();
		await this.part('zoom-in-button').click();
		await this.page.mouse.click(300, 200);
		await this.page.mouse.move(0, 0);
		await this.page.waitForTimeout(1000);
		const nodes = await this.part('canvas-node').all();
		const [first, last] = await Promise.all(nodes.map((node) => node.boundingBox()));
		const [x, y] = [first.x - 150, first.y - 50];
		const clip = { x, y, width: last.x + last.width + 150 - x, height: first.height + 170 };
		await this.page.screenshot({ path: join(IMAGES, `${name}.png`), clip, style: NO_POPUPS });
	}

	/**
	 * Waits until the editor has its answers and asks for no more. It takes input before that, and then
	 * loses it: a list opened before a new credential is attached never loads, nor does one whose field
	 * of reference changes meanwhile, and a dialog resets what was typed.
	 */
	private async settled() {
		await until(async () => {
			if (this.unanswered.size > 0) return false;
			const before = this.requests;
			// Some requests start a moment after their cause. The page's own timer runs after theirs.
			await this.page.evaluate('new Promise((resolve) => setTimeout(resolve, 500))');
			return this.requests === before;
		}, PATIENCE_MS);
	}

	private async select(field: Locator, choices) {
		await field.waitFor();
		await this.settled();
		await field.locator('.el-input__suffix').click();
		const options = this.page.getByRole('option').filter({ visible: true });
		for (const choice of choices) await options.getByText(choice, { exact: true }).click();
		await this.part('tab-params').click();
		await options.first().waitFor({ state: 'hidden' });
	}
}
