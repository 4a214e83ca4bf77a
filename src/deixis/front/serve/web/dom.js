// Elements and words. Whatever comes from a user or a tool only ever becomes a text node.

const { language, words } = await (
  await fetch(`/web/words.json?languages=${encodeURIComponent(navigator.languages.join())}`)
).json();

export { language };
export const byId = (id) => document.getElementById(id);
export const word = (key, values = {}) => (words[key] ?? key).replace(/\{(\w+)\}/g, (_, name) => values[name]);

/** h("button.primary", { onclick }, "text", child): a falsy child is skipped. */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const badge = (state) => h(`span.badge.is-${state}`, {}, word(`is_${state}`));
export const riskBadge = (risk) => h(`span.badge.risk-${risk}`, {}, word(`risk_${risk}`));
export const moment = (time) => new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
export const duration = (seconds) => (seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${Math.round(seconds)} s`);

/** JSON in which an invisible character cannot hide. */
export function literal(value) {
  return JSON.stringify(value).replace(/\p{C}/gu, (char) => `\\u{${char.codePointAt(0).toString(16)}}`);
}

export function signature({ tool, args }) {
  const pairs = Object.entries(args).map(([name, value]) => `${name}=${literal(value)}`);
  return h("code.call", {}, h("b", {}, tool), `(${pairs.join(", ")})`);
}

/** Update `bar` from an operation's progress; without a total it is indeterminate. */
export function showProgress(bar, progress) {
  if (progress?.total) Object.assign(bar, { max: progress.total, value: progress.done });
  else bar.removeAttribute("value");
}

export function translatePage() {
  document.documentElement.lang = language;
  for (const element of document.querySelectorAll("[data-word]")) element.textContent = word(element.dataset.word);
  for (const element of document.querySelectorAll("[data-label]")) element.ariaLabel = word(element.dataset.label);
  byId("sentence").placeholder = word("placeholder");
  byId("filter").placeholder = word("filter");
}
