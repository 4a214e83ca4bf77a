// Signing in, moving between views, and keeping them fresh.

import { api, token } from "./api.js";
import { byId, translatePage, word } from "./dom.js";
import { startMicrophone } from "./microphone.js";
import { filterTools, showHistory, showOperations, showReports, showTools } from "./panels.js";
import { startTalk } from "./talk.js";

const VIEWS = { talk: () => byId("sentence").focus(), tools: showTools, history: showHistory, reports: showReports };
const BUSY_REFRESH = 1000; // ms
const IDLE_REFRESH = 5000;

let timer;

function warn(text) {
  if (byId("alert").textContent !== text) Object.assign(byId("alert"), { textContent: text, hidden: !text });
}

function complain(error) {
  if (error.status !== 401) warn(error.status ? error.message : word("offline"));
}

function lock(locked) {
  byId("login").hidden = !locked;
  byId("app").hidden = document.querySelector("nav").hidden = locked;
  if (locked) byId("token").focus();
}

async function refresh() {
  clearTimeout(timer);
  if (document.hidden || byId("app").hidden) return;
  let busy = false;
  try {
    const [status, running] = await Promise.all([api("status"), showOperations(), showTools()]);
    warn(status.config_fault ? word("old_config", { cause: status.config_fault }) : "");
    busy = running;
  } catch (error) {
    complain(error);
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, busy ? BUSY_REFRESH : IDLE_REFRESH);
}

function navigate() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (given) {
    token.set(given);
    history.replaceState(null, "", "#talk");
  }
  lock(!token.get());
  if (!token.get()) return;
  const view = Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "talk";
  for (const name of Object.keys(VIEWS)) {
    byId(`view-${name}`).hidden = name !== view;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === view ? "page" : null;
  }
  VIEWS[view]()?.catch(complain);
  refresh();
}

translatePage();
startTalk();
startMicrophone();
byId("filter").oninput = filterTools;
byId("login").onsubmit = (event) => {
  event.preventDefault();
  token.set(byId("token").value.trim());
  byId("token").value = "";
  navigate();
};
byId("logout").onclick = () => {
  token.forget();
  location.reload();
};
addEventListener("locked", () => {
  token.forget();
  warn(word("wrong_token"));
  lock(true);
});
addEventListener("hashchange", navigate);
addEventListener("activity", refresh);
document.addEventListener("visibilitychange", refresh);
navigate();
