import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

/** Opens a page in the Chromium on the path. `problems` gathers its errors and dialogs. */
export async function open(url) {
  const executablePath = execSync("command -v chromium", { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 } });
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("dialog", (dialog) => problems.push(`a dialog: ${dialog.message()}`));
  page.on("request", (it) => it.url().startsWith(new URL(url).origin) || problems.push(`it loads ${it.url()}`));
  await page.goto(url);
  return { browser, page, problems };
}
