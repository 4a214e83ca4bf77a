"""`deixis dossier`: what escalation sends."""

from deixis.assistant.display import printable
from deixis.consult.escalation import Escalation, last_sent
from deixis.errors import DeixisError
from deixis.front.exits import Exit
from deixis.front.options import Parser, add_table_options, open_assistant
from deixis.sentence import checked


def main(argv: list[str]) -> int:
    parser = Parser("deixis dossier", "Show exactly what escalation would send, or last sent. It sends nothing.")
    parser.add_argument("question", nargs="*", help="without one, the last dossier that left")
    add_table_options(parser)
    options = parser.parse_intermixed_args(argv)
    if not options.question:
        print(printable("Sent to {model} at {host} on {time}:\n\n{text}".format(**last_sent())))
        return Exit.OK
    with open_assistant(options) as assistant:
        router = assistant.router(wake=True)
        decision = router.decide(checked(" ".join(options.question)))
        for part in assistant.parts:
            if isinstance(part.remote, Escalation) and (proposed := part.remote.propose(decision, router)):
                print(printable(part.remote.preview(proposed.steps[0].call, decision.language)))
                return Exit.OK
    raise DeixisError("escalation is off: add [escalation] to the config")
