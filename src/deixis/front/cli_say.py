"""`deixis "sentence"`, and the prompt."""

import argparse
import sys
from contextlib import redirect_stdout, suppress
from typing import TYPE_CHECKING

from deixis.errors import DeixisError
from deixis.front.cli import COMMANDS
from deixis.front.exits import Exit
from deixis.front.options import Parser, add_table_options, open_assistant
from deixis.front.remote import RemoteConversation, add_resident_options, attach
from deixis.front.screen import Watcher, print_json, print_reply
from deixis.packs.replies import say
from deixis.paths import state_dir
from deixis.reply import Outcome, Reply
from deixis.sentence import checked

if TYPE_CHECKING:
    from deixis.assistant import Conversation

EXITS = {
    Outcome.FAILED: Exit.FAILED,
    Outcome.UNREACHABLE: Exit.FAILED,
    Outcome.REFUSED: Exit.FAILED,
    Outcome.ASK: Exit.QUESTION,
    Outcome.CONFIRM: Exit.UNCONFIRMED,
    Outcome.DECLINED: Exit.UNCONFIRMED,
    Outcome.ABSTAINED: Exit.ABSTAINED,
    Outcome.UNKNOWN: Exit.UNKNOWN,
    Outcome.CANCELLED: Exit.INTERRUPTED,
}
HISTORY_LINES = 1000


def add_reply_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", "--dry-run", action="store_true", help="show the call and run nothing")
    parser.add_argument(
        "-y", "--yes", action="store_true", help="consent to calls of unknown risk, not destructive ones"
    )
    parser.add_argument("--json", action="store_true", help="print each reply as one line of JSON")
    parser.add_argument("--why", action="store_true", help="show the candidates, their signals and their arguments")


def main(argv: list[str]) -> int:
    parser = Parser(
        "deixis",
        "Turn a French or English sentence into one exact call on your own tools.",
        usage='deixis [options] ["sentence"]\n       deixis COMMAND [options]',
        epilog="commands:\n" + "\n".join(f"  {name:12}{about}" for name, (_, about) in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("sentence", nargs="*", help="without one, a prompt; in a pipe, one sentence a line")
    add_reply_options(parser)
    parser.add_argument("--version", action="store_true", help="print the version")
    add_table_options(parser)
    add_resident_options(parser)
    options = parser.parse_args(argv) if "--" in argv else parser.parse_intermixed_args(argv)
    if options.version:
        from importlib.metadata import version

        print("deixis", version("deixis"))
        return Exit.OK
    sentence = checked(" ".join(options.sentence)) if options.sentence else None
    session = Session(options)
    if resident := attach(options, session.show):
        return session.once(resident, sentence) if sentence else session.prompt(resident)
    with redirect_stdout(sys.stderr):
        assistant = open_assistant(options)
    with assistant:
        for warning in assistant.warnings:
            print("deixis:", warning, file=sys.stderr)
        if sentence:
            return session.once(assistant.conversation(), sentence)
        return session.prompt(assistant.conversation())


class Session:
    """A conversation on standard input and output. Only a terminal can confirm."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._out = sys.stdout
        one_json_reply = options.json and getattr(options, "sentence", None)
        self.attended = bool(sys.stdin) and sys.stdin.isatty() and not one_json_reply

    def tell(self, conversation: "Conversation | RemoteConversation", text: str) -> Reply:
        options = self._options
        # What a function prints must not mix with the replies.
        with Watcher(conversation.language) as watcher, redirect_stdout(sys.stderr):
            reply = conversation.say(
                text,
                dry_run=options.dry_run,
                yes=options.yes,
                explain=options.why,
                can_confirm=self.attended,
                progress=watcher.progress,
                cancel=watcher.cancel,
            )
        if reply.confirmation:
            _drop_typed_ahead()
        self.show(reply)
        if self.attended and _waits(reply) and not self._out.isatty():
            print(reply.text, file=sys.stderr)  # whoever answers must see the question
        return reply

    def show(self, reply: Reply) -> None:
        if self._options.json:
            print_json(reply.to_json(self._options.why), self._out)
        else:
            print_reply(reply, self._out, self._options.why)

    def once(self, conversation: "Conversation | RemoteConversation", sentence: str) -> int:
        reply = self.tell(conversation, sentence)
        while self.attended and _waits(reply):
            try:
                answer = self._read("? ")
            except EOFError:
                print(file=sys.stderr)
                break
            reply = self.tell(conversation, answer)
        return EXITS.get(reply.outcome, Exit.OK)

    def prompt(self, conversation: "Conversation | RemoteConversation") -> int:
        """Until the input ends. In a pipe, the exit code is that of the first line that did not succeed."""
        if self.attended:
            print(say(conversation.language, "talk.welcome"), file=sys.stderr)
        history = _History(self.attended)
        code, waiting = Exit.OK, False
        while True:
            try:
                line = self._read("? " if waiting else "> ")
                if line.strip().lower() in ("exit", "quit") and not waiting:
                    break
                if line.strip() or waiting:
                    history.keep(line, not waiting)
                    reply = self.tell(conversation, line)
                    waiting = _waits(reply)
                    code = code or (Exit.OK if waiting else EXITS.get(reply.outcome, Exit.OK))
                    if reply.outcome is Outcome.CANCELLED and not self.attended:
                        return Exit.INTERRUPTED
            except EOFError:
                break
            except DeixisError as error:
                print("deixis:", error, file=sys.stderr)
                code = code or Exit.ERROR
            except KeyboardInterrupt:
                if not self.attended:
                    raise
                print(file=sys.stderr)
                conversation.dismiss()
                waiting = False
        if self.attended:
            print(file=sys.stderr)
            return Exit.OK
        return code or (Exit.QUESTION if waiting else Exit.OK)

    def _read(self, prompt: str) -> str:
        if not sys.stdin:
            raise EOFError
        if self.attended and self._out.isatty():
            return input(prompt)
        if self.attended:
            print(prompt, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.buffer.readline()):
            raise EOFError
        return line.decode("utf-8-sig", errors="replace").rstrip("\r\n")


def _waits(reply: Reply) -> bool:
    return reply.outcome is Outcome.ASK or reply.confirmation is not None


def _drop_typed_ahead() -> None:
    """A yes typed before the question was shown is not an answer to it."""
    with suppress(Exception):
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)


class _History:
    """Earlier sentences under the up arrow. Answers are left out, so that a yes is never one key away."""

    def __init__(self, wanted: bool) -> None:
        self._file = state_dir() / "prompt-history"
        self._add = None
        with suppress(ImportError, OSError):
            if wanted:
                import readline

                readline.set_auto_history(False)
                self._add = readline.add_history
                for line in self._file.read_text("utf-8", "replace").splitlines()[-HISTORY_LINES:]:
                    self._add(line)

    def keep(self, line: str, is_sentence: bool) -> None:
        if self._add and is_sentence and not line.startswith(" "):
            self._add(line)
            with suppress(OSError):
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._file.touch(mode=0o600)
                with self._file.open("a", encoding="utf-8", errors="replace") as file:
                    file.write(line + "\n")
