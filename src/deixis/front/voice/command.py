"""`deixis listen`."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

from deixis.config import Config
from deixis.errors import DeixisError
from deixis.front.cli_say import add_reply_options
from deixis.front.options import Parser, add_table_options, open_assistant, open_config
from deixis.front.remote import RemoteConversation, add_resident_options, attach, request
from deixis.front.voice import need_extra
from deixis.front.voice.settings import read_settings
from deixis.front.voice.transcribe import transcribe_upload
from deixis.reply import Reply

if TYPE_CHECKING:
    from deixis.assistant import Conversation

Transcribe = Callable[[bytes, str], str]  # (a sound file, the language of a pending question) -> what it says
FIRST_TRANSCRIPT = 1800.0  # seconds: the resident process may have to download its model


def main(argv: list[str]) -> int:
    parser = Parser("deixis listen", "Take spoken sentences, and speak the replies. By default: push to talk.")
    parser.add_argument("files", nargs="*", metavar="FILE", help="recordings, one sentence each; - is the input")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--hands-free", action="store_true", help="keep listening, and act after the wake phrase")
    mode.add_argument("--once", action="store_true", help="listen at once for one request, as for a shortcut key")
    parser.add_argument("--no-speech", action="store_true", help="print the replies without speaking them")
    add_reply_options(parser)
    add_table_options(parser)
    add_resident_options(parser)
    options = parser.parse_intermixed_args(argv)
    if options.files and (options.hands_free or options.once):
        parser.error("files cannot go with --hands-free or --once")
    if not (options.files or options.hands_free or options.once or (sys.stdin and sys.stdin.isatty())):
        parser.error("push to talk needs a terminal: give a file, --once or --hands-free")
    need_extra()
    from deixis.front.voice.devices import Microphone
    from deixis.front.voice.dialogue import Dialogue, Voiced

    config = open_config(options)
    settings = read_settings(config)
    recordings = [_recording(name) for name in options.files]  # a bad file stops everything before anything runs
    microphone = None if recordings else Microphone(settings)
    session = Voiced(options, settings)
    with _opened(options, config, session.show_later) as (conversation, transcribe):
        transcribe(_silence(), "")  # the model loads now, rather than after the first sentence
        dialogue = Dialogue(session, conversation, transcribe, settings)
        if microphone is None:
            return dialogue.recordings(recordings)
        if options.hands_free:
            dialogue.hands_free(microphone)
        return dialogue.once(microphone) if options.once else dialogue.push_to_talk(microphone)


def _silence() -> bytes:
    from deixis.front.voice.audio import from_pcm, to_wav

    return to_wav(from_pcm(bytes(3200)))


def _recording(name: str) -> bytes:
    from deixis.front.voice.audio import LARGEST_FILE, decode, speech_in, to_wav

    try:
        with sys.stdin.buffer if name == "-" else Path(name).expanduser().open("rb") as file:
            samples = decode(file.read(LARGEST_FILE + 1))
        speech_in(samples)
    except (OSError, ValueError, DeixisError) as error:
        raise DeixisError(f"{name}: {getattr(error, 'strerror', error)}") from error
    return to_wav(samples)


@contextmanager
def _opened(
    options: argparse.Namespace, config: Config, ended: Callable[[Reply], None]
) -> Iterator[tuple["Conversation | RemoteConversation", Transcribe]]:
    if resident := attach(options, ended):
        yield resident, _transcribe_there
        return
    with redirect_stdout(sys.stderr):
        assistant = open_assistant(options)
    with assistant:
        for warning in assistant.warnings:
            print("deixis:", warning, file=sys.stderr)
        assistant.router(wake=True)
        yield assistant.conversation(), lambda audio, language: transcribe_upload(assistant, audio, config, language)


def _transcribe_there(audio: bytes, answering: str) -> str:
    code, body = request(f"/assistant/transcribe?answering={answering}", audio, FIRST_TRANSCRIPT)
    if code != 200:
        raise DeixisError(body["error"])
    return str(body["text"])
