"""What the two commands say to wrong input, and what they leave alone."""

from lab import TOKEN


def test_open_names_a_missing_session_and_starts_nothing(bare_lab):
    done = bare_lab.run("sessions", "open", "absent")
    assert (done.returncode, done.stdout) == (2, "") and "spoor sessions list" in done.stderr


def test_open_leaves_a_gateway_of_another_home_alone(lab, bare_lab):
    for home in lab, bare_lab:
        home.ask("twin", "Whose?")
    bare_lab.configure(int(lab.url.rsplit(":", 1)[1]))
    _, link = bare_lab.start("sessions", "open", "twin", "--no-open")
    assert link.startswith("http://127.0.0.1:") and not link.startswith(lab.url + "/") and TOKEN not in link


def test_an_export_replaces_its_own_page_and_no_other(lab):
    lab.ask("again", "Where?")
    assert lab.export("again") == (file := lab.export("again"))
    assert list(file.parent.iterdir()) == [file] and file.stat().st_mode & 0o077 == 0
    file.write_text("<p>Mine</p>")
    done = lab.run("sessions", "export-trajectory", "--session-key", "again", "--output", str(file.parent), "--format", "html")
    assert done.returncode == 2 and "in the way" in done.stderr and file.read_text() == "<p>Mine</p>"
