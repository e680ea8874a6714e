from rejoinder.cli.terminal import TerminalListener


def test_a_step_that_runs_twice_is_told_once(capsys):
    listener = TerminalListener()
    for step in ("Finding", "Finding", "Pairing"):
        with listener.task(step, None):
            pass
    assert capsys.readouterr().err == "Finding...\nPairing...\n"
