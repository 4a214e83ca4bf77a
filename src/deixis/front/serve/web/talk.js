// The conversation. Each tab has its own.

import { api } from "./api.js";
import { badge, byId, duration, h, language, showProgress, signature, word } from "./dom.js";
import { why } from "./why.js";

const WAIT = 0.5; // seconds between two looks at a running call
const MOST_MESSAGES = 400;

let conversation = "";
let sending = Promise.resolve();

export function say(text, shown = text) {
  return exchange(shown, "say", { text, why: true });
}

export function note(text, state = "error") {
  add(h("article.reply", {}, h("div.head", {}, badge(state), h("p.text", {}, text))));
}

/** The language of the question that waits for an answer, if one does: a lone word does not show its own. */
export function questionLanguage() {
  return byId("log").querySelector(".reply:last-child .head:has(.is-ask, .is-confirm) .text")?.lang ?? "";
}

export function startTalk() {
  byId("composer").onsubmit = (event) => {
    event.preventDefault();
    const text = byId("sentence").value.trim();
    byId("sentence").value = "";
    if (text) say(text);
  };
}

function add(element) {
  byId("welcome").hidden = true;
  const log = byId("log");
  log.append(element);
  if (log.childElementCount > MOST_MESSAGES) log.firstElementChild.remove();
  element.scrollIntoView({ block: "end" });
  return element;
}

async function exchange(shown, route, body) {
  for (const stale of document.querySelectorAll("#log .answers")) stale.remove();
  if (shown) add(h("p.said", {}, shown));
  if (matchMedia("(hover: hover)").matches) byId("sentence").focus(); // on a phone it would open the keyboard
  const bar = h("progress", { ariaLabel: word("working") });
  const label = h("span.soft", {}, word("working"));
  const cancel = h("button.small", { hidden: true }, word("cancel"));
  const card = add(h("article.reply", { ariaBusy: "true" }, h("div.head.waiting", {}, label, bar, cancel)));
  let state;
  try {
    const sent = sending.then(() => send(route, body)); // in the order typed, and into one conversation
    sending = sent.catch(() => {});
    state = await sent;
    const path = `operations/${state.operation}`;
    cancel.onclick = () => api(`${path}/cancel`, {});
    if (state.running) dispatchEvent(new Event("activity"));
    while (state.running) {
      const { progress, announcements } = state;
      label.textContent = progress ? `${progress.tool} ${progress.message}` : announcements.join(" ") || word("working");
      cancel.hidden = false;
      showProgress(bar, progress);
      state = await api(`${path}?wait=${WAIT}`);
    }
    card.replaceChildren(...replyParts(state).filter(Boolean));
  } catch (error) {
    const lost = !error.status || (state && error.status === 404);
    const text = h("p.text", {}, lost ? word("cut_off") : error.message);
    card.replaceChildren(h("div.head", {}, badge(lost ? "unknown" : "error"), text));
  }
  card.ariaBusy = "false";
  if (card.nextSibling) card.querySelector(".answers")?.remove(); // the question was overtaken
  if (card.nextSibling && state?.seconds > 2 * WAIT) add(card); // a long call reports where the user is looking
  else if (!card.nextSibling) card.scrollIntoView({ block: "nearest" });
  dispatchEvent(new Event("activity"));
}

async function send(route, body) {
  try {
    const state = await api(route, { ...body, conversation, language, wait: WAIT });
    conversation = state.conversation;
    return state;
  } catch (error) {
    if (error.status !== 404 || !conversation || route === "confirm") throw error;
    conversation = ""; // it had ended, and the sentence was not heard
    return send(route, body);
  }
}

function replyParts({ reply, sentence, seconds, announcements }) {
  const correct = (tool) => exchange(`${sentence} → ${tool}`, "correct", { text: sentence, tool });
  const calls = reply.confirmation ? [] : reply.steps; // a confirmation's text already holds them
  const text = h("p.text", { lang: reply.language }, lines(reply));
  return [
    h("div.head", {}, badge(reply.outcome), text, h("span.figure", {}, duration(seconds))),
    ...reply.grids.map(grid),
    ...calls.map(signature),
    ...[...announcements, ...reply.notices].map((line) => h("p.notice", {}, line)),
    answers(reply),
    reply.why && why(reply, correct),
  ];
}

/** In a question, an indented line is a call to confirm, or a choice that has its own button. */
function lines({ text, outcome, confirmation }) {
  const parts = text.split("\n").map((line) => (line.startsWith("  ") ? line : line.replace(/ \?$/, "\u00a0?")));
  if (confirmation) return parts.map((line) => (line.startsWith("  ") ? h("code.call", {}, line.trim()) : line));
  return outcome === "ask" ? parts.filter((line) => !line.startsWith("  ")).join("\n") : text;
}

function answers(reply) {
  if (reply.confirmation) {
    const answer = (yes) => () => exchange(word(yes ? "yes" : "no"), "confirm", { confirmation: reply.confirmation, yes });
    const style = reply.steps.some((step) => step.risk === "destructive") ? "danger" : "primary";
    const yes = h(`button.${style}`, { onclick: answer(true) }, word("yes"));
    return h("div.buttons.answers", {}, yes, h("button", { onclick: answer(false) }, word("no")));
  }
  const choices = reply.choices.map((one) => h("button", { onclick: () => say(one.say, one.label) }, one.label));
  return choices.length && h("div.buttons.answers", {}, choices);
}

function grid({ columns, rows }) {
  const row = (tag, cells) => h("tr", {}, cells.map((cell) => h(tag, {}, cell)));
  const head = columns.some(Boolean) && h("thead", {}, row("th", columns));
  return h("div.grid", {}, h("table", {}, head, h("tbody", {}, rows.map((cells) => row("td", cells)))));
}
