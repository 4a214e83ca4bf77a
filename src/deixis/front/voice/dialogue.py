"""Taking turns by voice. The microphone is closed while a reply is spoken, so Deixis never answers itself."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, NoReturn

from deixis.assistant.display import printable
from deixis.errors import DeixisError
from deixis.front.cli_say import EXITS, Session
from deixis.front.exits import Exit
from deixis.front.remote import Absent, RemoteConversation
from deixis.front.voice.audio import Detector, Samples, TooLong, next_speech, to_wav
from deixis.front.voice.devices import Microphone, Speaker
from deixis.front.voice.settings import Settings
from deixis.front.voice.words import after_wake, agreement, spoken
from deixis.packs.replies import say
from deixis.reply import Outcome, Reply

if TYPE_CHECKING:
    from deixis.assistant import Conversation

PATIENCE = 8.0  # seconds for a sentence or an answer to begin
TRIES = 2  # at hearing one answer


class Voiced(Session):
    """A session whose replies are also spoken."""

    def __init__(self, options: argparse.Namespace, settings: Settings) -> None:
        super().__init__(options)
        self.speaker = Speaker(settings, muted=options.no_speech)
        self.late: SimpleQueue[Reply] = SimpleQueue()  # of calls that ended in the background
        self._wake = settings.wake[0] if options.hands_free else ""
        self.attended = self.attended or not options.files

    def wake_for(self, reply: Reply) -> str:
        """The phrase that must precede a yes. Hands-free, a bare one could come from a television."""
        return self._wake if reply.confirmation else ""

    def show(self, reply: Reply) -> None:
        super().show(reply)
        self.speaker.speak(spoken(reply, self.wake_for(reply)), reply.language)

    def show_later(self, reply: Reply) -> None:
        super().show(reply)
        self.late.put(reply)

    def catch_up(self) -> None:
        while not self.late.empty():
            reply = self.late.get()
            self.speaker.speak(spoken(reply), reply.language)


class Dialogue:
    def __init__(
        self,
        session: Voiced,
        conversation: "Conversation | RemoteConversation",
        transcribe: Callable[[bytes, str], str],
        settings: Settings,
    ) -> None:
        self._session, self._conversation = session, conversation
        self._transcribe, self._settings = transcribe, settings

    def recordings(self, recordings: Sequence[bytes]) -> int:
        """As lines in a pipe: one may answer a question, but only a person at the terminal confirms."""
        session, attended = self._session, self._session.attended
        code, waiting = int(Exit.OK), False
        for number, recording in enumerate(recordings, 1):
            session.attended = attended and number == len(recordings)
            text = self._heard(self._transcribe(recording, self._conversation.language if waiting else ""))
            result = session.once(self._conversation, text) if text else self._unheard()
            waiting = result == Exit.QUESTION
            code = code or (Exit.OK if waiting else result)
        return code or (Exit.QUESTION if waiting else Exit.OK)

    def once(self, microphone: Microphone) -> int:
        try:
            with microphone.open() as frames:
                self._invite()
                speech = next_speech(frames, Detector(), self._settings.pause, PATIENCE)
        except TooLong:
            return self._unheard("too_long")
        text = self._heard(self._words(speech))
        return self._exchange(text, microphone) if text else self._unheard()

    def push_to_talk(self, microphone: Microphone) -> int:
        self._note("push")
        while True:
            print("> ", end="", file=sys.stderr, flush=True)
            if not (line := sys.stdin.readline()) or line.strip().lower() in ("exit", "quit"):
                print(file=sys.stderr)
                return Exit.OK
            try:
                self._session.catch_up()
                if line.strip():
                    self._session.once(self._conversation, line)
                else:
                    self.once(microphone)
            except Absent:
                raise
            except DeixisError as error:
                print("deixis:", error, file=sys.stderr)
            except KeyboardInterrupt:
                print(file=sys.stderr)
                self._conversation.dismiss()

    def hands_free(self, microphone: Microphone) -> NoReturn:
        while True:
            self._session.catch_up()
            with microphone.open() as frames:
                self._note("hands_free", wake=self._settings.wake[0])
                text = self._addressed(frames)
            if text:
                self._exchange(self._heard(text), microphone)
            elif text is not None:
                self._unheard()

    def _addressed(self, frames: Iterator[Samples]) -> str | None:
        """The sentence after the wake phrase; None when there is news to speak. Other speech leaves no trace."""
        detect, pause = Detector(), self._settings.pause
        while self._session.late.empty():
            with suppress(TooLong):
                overheard = self._words(next_speech(frames, detect, pause, PATIENCE))
                if (text := after_wake(overheard, self._settings.wake)) is not None:
                    if not text:
                        self._invite()
                    return text or self._words(next_speech(frames, detect, pause, PATIENCE))
        return None

    def _exchange(self, text: str, microphone: Microphone) -> int:
        """One request, with the questions and the confirmation that it leads to."""
        reply = self._session.tell(self._conversation, text)
        while reply.outcome is Outcome.ASK or reply.confirmation:
            reply = self._session.tell(self._conversation, self._answer(reply, microphone))  # "" declines
        return EXITS.get(reply.outcome, Exit.OK)

    def _answer(self, asked: Reply, microphone: Microphone) -> str:
        wake, speaker = self._session.wake_for(asked), self._session.speaker
        for tries_left in reversed(range(TRIES)):
            try:
                with microphone.open() as frames:
                    self._note("listening")
                    speech = next_speech(frames, Detector(), self._settings.pause, PATIENCE)
            except TooLong:
                break
            if speech is None:
                break
            text = self._words(speech, asked.language)
            addressed = after_wake(text, self._settings.wake)
            if addressed or (text and addressed is None and (not wake or agreement(text) is False)):
                return self._heard(text)
            if tries_left:
                speaker.speak(self._note("confirm_wake", wake=wake) if wake else self._note("again"), asked.language)
        return ""

    def _words(self, speech: Samples | None, answering: str = "") -> str:
        return "" if speech is None else self._transcribe(to_wav(speech), answering)

    def _heard(self, text: str) -> str:
        """Show a transcript, and return it without its wake phrase."""
        if (addressed := after_wake(text, self._settings.wake)) is not None:
            text = addressed
        if text:
            self._note("heard", text=printable(text))
        return text

    def _unheard(self, key: str = "nothing_heard") -> int:
        language = self._conversation.language
        self._conversation.dismiss()
        self._session.show(Reply(Outcome.ABSTAINED, language, say(language, f"voice.{key}")))
        return Exit.ABSTAINED

    def _invite(self) -> None:
        self._note("listening")
        self._session.speaker.chime()

    def _note(self, key: str, **values: str) -> str:
        print(line := say(self._conversation.language, f"voice.{key}", **values), file=sys.stderr, flush=True)
        return line
