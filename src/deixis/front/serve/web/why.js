// Why a sentence went where it did, and the way to correct it.

import { api } from "./api.js";
import { h, literal, riskBadge, word } from "./dom.js";

const MOST_CANDIDATES = 3;
const MOST_SIGNALS = 5;
const CORRECTABLE = [null, "no_tool", "question", "statement"]; // a negation, say, is no example of its action

/** `correct(tool)` is called when the user says what the sentence meant. */
export function why(reply, correct) {
  const canCorrect = CORRECTABLE.includes(reply.reason);
  const chosen = new Set(reply.steps.map((step) => step.tool));
  const candidates = reply.why.slice(0, MOST_CANDIDATES).map((one, rank) => {
    const onclick = () => correct(one.tool);
    const button = canCorrect && !chosen.has(one.tool) && h("button.small", { onclick }, word("meant_this"));
    return h("li", {}, heading(one, button), (rank === 0 || chosen.has(one.tool)) && evidence(one));
  });
  return h(
    "details.why",
    {},
    h("summary", {}, word(canCorrect ? "why_or_correct" : "why")),
    h("ol", {}, candidates),
    h("footer", {}, h("span.soft", {}, word("settled_by", reply)), canCorrect && otherTool(correct)),
  );
}

function heading(candidate, button) {
  const percent = `${Math.round(candidate.probability * 100)}%`;
  return h(
    "div.candidate",
    {},
    h("code", {}, candidate.tool),
    h("progress", { value: candidate.probability, ariaHidden: "true" }),
    h("span.figure", {}, percent),
    button || riskBadge(candidate.risk),
  );
}

function evidence(candidate) {
  const origins = Object.entries(candidate.args).map(([name, value]) => {
    const origin = candidate.origins[name];
    const source = origin && ` ${word("from", origin)}${origin.words && ` “${origin.words}”`}`;
    return h("p", {}, h("code", {}, `${name} = ${literal(value)}`), source);
  });
  const gaps = ["missing", "unexplained"]
    .filter((key) => candidate[key].length)
    .map((key) => h("p", {}, word(key, { names: candidate[key].join(", ") })));
  const signals = Object.entries(candidate.signals)
    .filter(([, share]) => Math.abs(share) >= 0.005)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a))
    .slice(0, MOST_SIGNALS)
    .map(([name, share]) => h("span.chip", {}, `${name.replaceAll("_", " ")} ${share > 0 ? "+" : ""}${share.toFixed(2)}`));
  return h("div.evidence", {}, origins, gaps, signals.length && h("p.chips", {}, signals));
}

function otherTool(correct) {
  const button = h("button.small", {}, word("meant_other"));
  button.onclick = async () => {
    const { servers } = await api("tools");
    const option = (tool) => h("option", { value: tool.id }, tool.id);
    const groups = servers.map((server) => h("optgroup", { label: server.name }, server.tools.map(option)));
    const select = h("select", { ariaLabel: word("meant_other") }, groups);
    const teach = h("button.small", { onclick: () => correct(select.value) }, word("teach"));
    button.replaceWith(h("span.buttons", {}, select, teach));
    select.focus();
  };
  return button;
}
