"""`rejoinder study`: serving a study, and getting its results. Making one is in study_design.py."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from rejoinder.cli.options import AllowedHostsOption, HostOption, JsonOption, PortOption
from rejoinder.cli.study_design import KeysOption, collect, key_variables, label, rank
from rejoinder.cli.terminal import show, show_record, show_table, tell
from rejoinder.errors import InputError, ModelError
from rejoinder.plurals import counted
from rejoinder.storage.output_files import replacing
from rejoinder.web.access import DEFAULT_HOST, DEFAULT_PORT, Access

if TYPE_CHECKING:
    from rejoinder.study import Study
    from rejoinder.study.entries import Link
    from rejoinder.study.systems import Responder

app = typer.Typer(help="Have people collect dialogues, label pairs or rank replies, and report the results.")
for design in (collect, label, rank):
    app.command()(design)

StudyArgument = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's file.")]
UrlOption = Annotated[
    str | None,
    typer.Option("--url", metavar="URL", help="Where raters reach the server. Default: where it is served."),
]
_DEFAULT_URL = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"


@app.command()
def serve(
    file: StudyArgument,
    host: HostOption = DEFAULT_HOST,
    port: PortOption = DEFAULT_PORT,
    allowed_hosts: AllowedHostsOption = None,
    url: UrlOption = None,
    upstreams: Annotated[
        list[str] | None,
        typer.Option("--upstream", metavar="URL", help="Let a collection send messages here. Repeatable."),
    ] = None,
    keys: KeysOption = None,
) -> None:
    """Serve the raters' pages and the owner's, and print the links."""
    from rejoinder.web.server import Server
    from rejoinder.web.study_app import study_app

    hosts = [*(allowed_hosts or ()), *([url] if url else ())]
    access, key = Access.from_options(host, port, hosts).for_owner()
    with _open(file) as study, Server(access) as server:
        responders = _responders(study, upstreams or [], key_variables(keys))
        base = (url or server.url).rstrip("/")

        with suppress(ModelError):  # a file that cannot be written still has a report to serve
            study.note_url(base)

        def announce() -> None:
            _show_links(study, study.links(), base, as_json=False)
            tell(f"Give each rater one link. Your report and exports: {base}/owner{key}")
            tell(f"Serving {file} at {server.url}. Ctrl-C stops it; every answer is already saved.")

        server.run(study_app(study, access, responders), announce)


def _responders(study: "Study", upstreams: list[str], keys: dict[str, str]) -> "dict[str, Responder]":
    from rejoinder.lang import get_language
    from rejoinder.study.entries import CollectDesign
    from rejoinder.study.systems import open_systems, require_consent

    design = study.design
    systems = design.systems if isinstance(design, CollectDesign) else ()
    require_consent(systems, upstreams)
    responders = open_systems(systems, keys, design.language, study.path.resolve().parent).responders
    for system in systems:
        tell(f"System {system.name}: {system}")
        if not system.url:
            # A first reply loads models, and so would be slow enough to give the system away.
            responders[system.name]([get_language(design.language).fallback])
    return responders


@app.command()
def links(file: StudyArgument, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Print each rater's link."""
    with _open(file) as study:
        _show_links(study, study.links(), url, as_json)


@app.command()
def invite(
    file: StudyArgument,
    raters: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="How many.")] = 1,
    set_: Annotated[
        int | None, typer.Option("--set", metavar="N", help="A ranking's set. Default: the one most in need.")
    ] = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add raters, also while the study is served, and print their links."""
    from rejoinder.study.rank import neediest_sets

    with _open(file) as study:
        sets = neediest_sets(study, raters) if set_ is None else [set_] * raters
        _show_links(study, study.invite(sets), url, as_json)


def _show_links(study: "Study", listed: "list[Link]", url: str | None, as_json: bool) -> None:
    for link in listed:
        address = f"{(url or study.url or _DEFAULT_URL).rstrip('/')}/r/{link.token}"
        if as_json:
            show_record({"rater": link.rater, "set": link.set, "link": address})
        else:
            # Plain lines, since a table would fold a long link in two.
            show("  ".join([link.rater, *([f"set {link.set}"] if len(study.sets) > 1 else []), address]))


@app.command()
def report(
    file: StudyArgument,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a page with plots.")] = None,
    judge: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Measure this judge against a labelling study.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the study's tables."""
    from rejoinder.judge.choice import chosen_judge
    from rejoinder.study import results
    from rejoinder.study.tables import summary, tables

    with _open(file) as study:
        figures = results.report(study, chosen_judge(judge, None))
    if html:
        from rejoinder.web.study_pages import report_page

        with replacing(_not_a_study(html)) as draft:
            draft.write_text(report_page(figures), encoding="utf-8")
        tell(f"Wrote {html}.")
    if as_json:
        show_record(figures)
        return
    show(summary(figures))
    for table in tables(figures):
        show(f"\n{table.title}")
        show_table(table.headings, table.rows)
        if table.note:
            show(table.note)


@app.command()
def export(
    file: StudyArgument,
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="FILE", help="JSON Lines, or CSV if it ends in .csv. Default: print."
        ),
    ] = None,
) -> None:
    """Write the dialogues as logs, the labels for `judge train`, or the rankings."""
    from rejoinder.study import results

    with _open(file) as study:
        if out is None:
            for record in results.records(study):
                show_record(record)
        elif out.suffix.lower() == ".csv":
            tell(f"Wrote {counted(results.write_sheet(study, _not_a_study(out)), 'row')} to {out}.")
        else:
            lines = results.json_lines(study)
            with replacing(_not_a_study(out)) as draft:
                draft.write_text("".join(lines), encoding="utf-8")
            tell(f"Wrote {counted(len(lines), 'record')} to {out}.")


@app.command()
def tasks(
    file: StudyArgument,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="A new CSV file.")],
) -> None:
    """Write the unanswered questions as CSV, for a crowd platform or a spreadsheet."""
    from rejoinder.study.crowd import write_tasks
    from rejoinder.study.store import refuse_to_replace

    with _open(file) as study:
        refuse_to_replace(out)
        written = write_tasks(study, out)
        tell(f"Wrote {counted(written, 'task')} to {out}. `rejoinder study import` reads the answers.")


@app.command("import")
def import_(
    file: StudyArgument,
    answers: Annotated[
        Path, typer.Argument(metavar="ANSWERS", help="The tasks' CSV or workbook, filled in.")
    ],
    replace: Annotated[
        bool, typer.Option("--replace", help="Let these change raters' earlier answers.")
    ] = False,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Default: detect.")] = None,
) -> None:
    """Add answers from a crowd platform or a spreadsheet: all of them, or none."""
    from rejoinder.study.crowd import ADDED, CONFLICTING, import_answers

    with _open(file) as study:
        outcomes = import_answers(study, answers, replace=replace, encoding=encoding)
    counts = [f"{count:,} {outcome}" for outcome, count in ({ADDED: 0} | outcomes).items()]
    tell(
        f"Answers: {'; '.join(counts)}."
        + (" --replace takes the later ones." if outcomes[CONFLICTING] else "")
    )


def _open(file: Path) -> "Study":
    from rejoinder.study import Study

    return Study.open(file)


def _not_a_study(out: Path) -> Path:
    from rejoinder.study.store import is_study

    if is_study(out):
        raise InputError(f"{out} is a study, so it was left alone. Choose another name for the output.")
    return out
