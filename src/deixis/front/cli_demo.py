"""`deixis demo`: a few sentences on the simulated home, then a prompt."""

from deixis.assistant import Assistant
from deixis.builtin.demo import demo_config, state_file
from deixis.front.cli_say import Session, add_reply_options
from deixis.front.exits import Exit
from deixis.front.options import Parser
from deixis.packs.replies import LANGUAGES, say


def main(argv: list[str]) -> int:
    parser = Parser("deixis demo", "Try Deixis on a simulated home, served by a real MCP server.")
    parser.add_argument("sentence", nargs="*", help="say only this, to the home as it was left")
    add_reply_options(parser)
    options = parser.parse_intermixed_args(argv)
    session = Session(options)
    if not options.sentence:
        state_file().unlink(missing_ok=True)
    with Assistant.from_config(demo_config()) as assistant:
        if options.sentence:
            return session.once(assistant.conversation(), " ".join(options.sentence))
        if not options.json:
            print(say(assistant.language, "demo.banner"), flush=True)
        assistant.router()
        tour = assistant.conversation(learns=False)
        for sentence in [line for language in LANGUAGES for line in say(language, "demo.tour").splitlines()]:
            if not options.json:
                print(f"\n> {sentence}", flush=True)
            session.tell(tour, sentence)
        if session.attended:
            print("\n" + say(assistant.language, "demo.your_turn"))
            return session.prompt(assistant.conversation())
    return Exit.FAILED if assistant.catalog.problems else Exit.OK
