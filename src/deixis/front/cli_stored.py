"""`deixis history` and `deixis examples`."""

from contextlib import closing
from dataclasses import asdict

from deixis.act.store import Store
from deixis.assistant.display import printable
from deixis.assistant.wording import signature
from deixis.errors import DeixisError
from deixis.front.exits import Exit
from deixis.front.options import Parser, add_table_options, open_assistant
from deixis.front.screen import print_json, print_rows
from deixis.table.model import Call


def history(argv: list[str]) -> int:
    parser = Parser("deixis history", "Show the calls that were sent, oldest first.")
    parser.add_argument("-n", "--limit", type=int, default=20, metavar="N", help="the last N (20); 0 for all")
    parser.add_argument("--json", action="store_true", help="one JSON object a line, with each result")
    options = parser.parse_args(argv)
    with closing(Store.default()) as store:
        entries = store.history(options.limit or -1)
    if options.json:
        for entry in entries:
            print_json(asdict(entry))
    elif entries:
        rows = [(_time(e.time), e.status, signature(Call(e.tool, e.args)), printable(e.sentence, 80)) for e in entries]
        print_rows(("Time", "Status", "Call", "Sentence"), rows)
    else:
        print("No call yet.")
    return Exit.OK


def examples(argv: list[str]) -> int:
    parser = Parser(
        "deixis examples",
        "The sentences that Deixis learned from your choices and corrections.",
        usage='deixis examples [list] [--json]\n       deixis examples add TOOL "sentence"\n'
        "       deixis examples forget (ID... | --all)",
    )
    parser.add_argument("action", nargs="?", default="list", choices=("list", "add", "forget"))
    parser.add_argument("words", nargs="*", help="a tool and a sentence, or the ids to forget")
    parser.add_argument("--all", action="store_true", help="forget every example")
    parser.add_argument("--json", action="store_true", help="one JSON object a line")
    add_table_options(parser)
    options = parser.parse_intermixed_args(argv)
    if options.action == "add":
        if len(options.words) < 2:
            parser.error("add takes a tool and a sentence")
        with open_assistant(options) as assistant:
            assistant.teach(options.words[0], " ".join(options.words[1:]))
        print("Learned.")
        return Exit.OK
    with closing(Store.default()) as store:
        known = {str(example.id): example for example in store.examples()}
        if options.action == "forget":
            if bool(options.words) == options.all:
                parser.error("forget takes ids, or --all")
            if strangers := [word for word in options.words if word not in known]:
                raise DeixisError(f"there is no example {strangers[0]}; `deixis examples` lists them")
            print(f"Forgot {sum(store.forget(known[word].id) for word in options.words or known)}.")
        elif options.json:
            for example in known.values():
                print_json(asdict(example))
        elif known:
            rows = [(key, _time(one.time), one.tool, printable(one.sentence)) for key, one in known.items()]
            print_rows(("Id", "Time", "Tool", "Sentence"), rows)
        else:
            print("No example yet.")
    return Exit.OK


def _time(moment: str) -> str:
    return moment[:19].replace("T", " ")
