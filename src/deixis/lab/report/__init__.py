"""The lab folder as one HTML page, which loads nothing and runs no script."""

from pathlib import Path

from deixis.errors import DeixisError
from deixis.lab import wording
from deixis.lab.experiments import experiments
from deixis.lab.report import sections
from deixis.lab.report.markup import tag
from deixis.lab.runs import Lab
from deixis.lab.seals import all_seals

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def write_report(lab: Lab, file: Path) -> None:
    runs = lab.runs()
    valid = [run for run in runs if run.valid]
    tuned = [run for run in valid if not run.sealed]
    opened = {seal.sha256: seal.opened for seal in all_seals(lab) if seal.opened}
    body = tag(
        "main",
        tag("header", tag("h1", "Deixis lab"), tag("p", wording.provenance(runs[-1]))),
        *sections.invalid(runs[-1]),
        *(sections.headline(run) for run in (tuned or valid)[-1:]),
        tag("div", *sections.progress(tuned), *sections.sealed(valid, opened), class_="pair"),
        *sections.hypotheses(experiments(lab)),
        *sections.ablations(tuned),
        *sections.models(tuned),
        *(part for run in tuned[-1:] for part in sections.detail(run)),
        sections.ledger(runs),
    )
    style = Path(__file__).with_name("style.css").read_text("utf-8")
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Deixis lab</title>'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}"><style>{style}</style>{body}</html>\n'
    )
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(page, "utf-8", errors="replace")
    except OSError as error:
        raise DeixisError(f"cannot write {file}: {error.strerror}") from error
