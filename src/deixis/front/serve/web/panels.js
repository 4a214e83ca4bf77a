// Operations, tools and their health, history and reports.

import { api } from "./api.js";
import { badge, byId, duration, h, moment, riskBadge, showProgress, signature, word } from "./dom.js";

const MOST_ENDED = 5;

const empty = (key, tag = "p") => h(`${tag}.soft`, {}, word(key));
const rows = new Map(); // by operation: a row is kept, so that its button keeps the keyboard's focus
let servers = [];
let warnings = [];

/** Resolves to whether any is running. */
export async function showOperations() {
  const { operations } = await api("operations");
  const running = operations.filter((one) => one.running);
  const shown = [...running, ...operations.filter((one) => !one.running && one.seconds >= 1).slice(0, MOST_ENDED)];
  const key = (one) => `${one.operation} ${one.running}`;
  if (shown.map(key).join() !== [...rows.keys()].join() || !shown.length) {
    rows.clear();
    for (const one of shown) rows.set(key(one), operationRow(one));
    byId("operations").replaceChildren(...(shown.length ? rows.values() : [empty("no_operations", "li")]));
  }
  for (const one of running) {
    showProgress(rows.get(key(one)).querySelector("progress"), one.progress);
    rows.get(key(one)).querySelector(".figure").textContent = duration(one.seconds);
  }
  byId("running").classList.toggle("idle", !running.length);
  return running.length > 0;
}

function operationRow({ operation, running, sentence, progress, reply, seconds }) {
  const cancel = h("button.small", { onclick: () => api(`operations/${operation}/cancel`, {}) }, word("cancel"));
  return h(
    "li.card",
    {},
    h("div.line", {}, h("b", {}, sentence || progress.tool), h("span.figure", {}, duration(seconds))),
    h("div.line", {}, h("code.soft", {}, progress.tool), running ? cancel : badge(reply?.outcome ?? "unknown")),
    running ? h("progress", { ariaLabel: progress.tool }) : reply && h("p.soft.clipped", {}, reply.text),
  );
}

export async function showTools() {
  ({ servers, warnings } = await api("tools"));
  byId("servers").replaceChildren(...servers.map((server) => h("li.line", {}, health(server, "b"))));
  filterTools();
}

function health({ name, problem, tools }, tag) {
  const count = word(tools.length === 1 ? "one_tool" : "tool_count", { count: tools.length });
  const dot = h(`span.dot.${problem ? "down" : "up"}`, { role: "img", ariaLabel: word(problem ? "down" : "up") });
  return [dot, h(tag, {}, name), h("span.figure", {}, problem ? word("down") : count)];
}

export function filterTools() {
  const wanted = byId("filter").value.trim().toLowerCase();
  const row = (tool) => h("li.tool", {}, h("code", {}, tool.id.replace(/^[^.]*\./, "")), h("span.soft", {}, tool.summary), riskBadge(tool.risk));
  const cards = servers.flatMap((server) => {
    const tools = server.tools.filter((tool) => `${tool.id} ${tool.summary}`.toLowerCase().includes(wanted));
    if (wanted && !tools.length) return [];
    const about = server.problem ? h("p.notice", {}, server.problem) : h("p.soft", {}, server.description);
    return h("section.card", {}, h("div.line", {}, health(server, "h2")), about, h("ul", {}, tools.map(row)));
  });
  const notices = warnings.map((line) => h("p.notice", {}, line));
  byId("tool-list").replaceChildren(...notices, ...(servers.length ? cards : [empty("no_tools")]));
}

export async function showHistory() {
  const { calls } = await api("history?limit=100");
  const card = (call) =>
    h(
      "li.card",
      {},
      h("div.line", {}, badge(call.status), h("b", {}, call.sentence), h("time.figure", {}, moment(call.time))),
      signature(call),
      call.result && h("p.soft.clipped", {}, call.result),
    );
  byId("view-history").replaceChildren(calls.length ? h("ul", {}, calls.reverse().map(card)) : empty("no_history"));
}

export async function showReports() {
  const { reports } = await api("reports");
  const buttons = reports.map((report) => {
    const button = h("button", {}, report.name, h("span.figure", {}, moment(report.time)));
    button.onclick = () => {
      for (const other of buttons) other.ariaPressed = String(other === button);
      byId("report").replaceChildren(h("iframe", { sandbox: "allow-scripts", src: report.url, title: report.name }));
    };
    return button;
  });
  byId("report-list").replaceChildren(...(buttons.length ? buttons : [empty("no_reports")]));
  buttons[0]?.click();
}
