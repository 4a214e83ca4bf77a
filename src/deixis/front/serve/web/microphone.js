// Press to speak, press again to send. Escape throws the recording away.

import { api } from "./api.js";
import { byId, word } from "./dom.js";
import { note, questionLanguage, say } from "./talk.js";

const LONGEST_RECORDING = 30_000; // ms

let finish = null; // while recording: (keep) => void
let opening = false;

export function startMicrophone() {
  byId("microphone").onclick = () => {
    if (finish) finish(true);
    else if (navigator.mediaDevices) record();
    else byId("recording").click(); // browsers keep the microphone for HTTPS and localhost; a phone offers its recorder
  };
  byId("recording").onchange = async ({ target }) => {
    if (target.files.length) await transcribe(target.files[0]);
    target.value = "";
  };
  addEventListener("keydown", (event) => event.key === "Escape" && finish?.(false));
}

function show(state) {
  const button = byId("microphone");
  button.classList.toggle("danger", state === "listening");
  button.ariaLabel = word(state === "listening" ? "stop_speaking" : "speak");
  byId("sentence").placeholder = word(state);
}

async function record() {
  if (opening) return;
  let stream;
  try {
    opening = true;
    stream = await navigator.mediaDevices.getUserMedia({ audio: true });
  } catch (error) {
    return note(word("no_microphone", { cause: error.message }));
  } finally {
    opening = false;
  }
  const recorder = new MediaRecorder(stream);
  const timer = setTimeout(() => finish(true), LONGEST_RECORDING);
  finish = (keep) => {
    finish = null;
    clearTimeout(timer);
    show("placeholder");
    if (keep) recorder.ondataavailable = ({ data }) => transcribe(data);
    recorder.stop();
    for (const track of stream.getTracks()) track.stop();
  };
  recorder.start();
  show("listening");
}

async function transcribe(audio) {
  show("transcribing");
  try {
    const { text } = audio.size ? await api(`transcribe?answering=${questionLanguage()}`, audio) : {};
    if (text) say(text);
    else note(word("nothing_heard"), "abstained");
  } catch (error) {
    note(error.status ? error.message : word("offline"));
  }
  if (!finish) show("placeholder");
}
